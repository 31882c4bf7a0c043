// app/web_module.py generates asset-urls.js, with one literal URL for each file so that bundlers find it.
export const ASSET_URLS: Record<string, URL>;
