// The WebAssembly module and views of its structs. Shared by the page, the worklet and Node.
/**
 * A struct or a field, as app/struct_layout.py describes it.
 * @typedef {object} Layout
 * @property {number} size In bytes.
 * @property {string} [abi] The symbol that a binary exports if it was built for this layout.
 * @property {string} [kind] NumPy's kind of an array's elements.
 * @property {Record<string, Layout & { offset: number }>} [fields]
 */
const PAGE_BYTES = 65536;

/** @type {(buffer: ArrayBuffer, offset: number, layout: Layout) => any} */
function createView(buffer, offset, { size, fields, kind }) {
  if (fields) {
    return Object.fromEntries(
      Object.entries(fields).map(([name, field]) => [
        name,
        createView(buffer, offset + field.offset, field),
      ]),
    );
  }
  if (kind === "f") return new Float32Array(buffer, offset, size / 4);
  if (kind === "i") return new Int32Array(buffer, offset, size / 4);
  return new Uint8Array(buffer, offset, size);
}

/**
 * Allocates zeroed memory for each struct. Throws if the binary was built for other layouts.
 * @param {ArrayBuffer | WebAssembly.Instance} wasm The module's bytes, or an unused instance:
 *   Chrome before 115 compiles at most 4 kB synchronously on the main thread.
 * @param {Layout[]} layouts
 */
export function instantiate(wasm, layouts) {
  /** @type {{ exports: any }} */
  const { exports } =
    wasm instanceof WebAssembly.Instance
      ? wasm
      : new WebAssembly.Instance(new WebAssembly.Module(wasm));
  if (layouts.some(({ abi }) => abi && !(abi in exports))) {
    throw new Error("ABI mismatch: engine.wasm and config.json come from different builds");
  }
  const addresses = layouts.map(
    ({ size }) => exports.memory.grow(Math.ceil(size / PAGE_BYTES)) * PAGE_BYTES,
  );
  return {
    exports,
    addresses,
    views: layouts.map((layout, i) => createView(exports.memory.buffer, addresses[i], layout)),
  };
}
