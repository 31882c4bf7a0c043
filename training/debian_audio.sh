#!/usr/bin/env bash
# Writes ten minutes each of five studio voices, and some music, from Debian's packages.
# Usage: debian_audio.sh OUTPUT_DIRECTORY
set -euo pipefail
output_directory=$1
apt-get install -y --no-install-recommends ffmpeg \
  asterisk-core-sounds-{en,es,fr,it,ru}-g722 asterisk-moh-opsound-g722
mkdir -p "$output_directory/speech" "$output_directory/noise"
for voice in /usr/share/asterisk/sounds/*_*_?_*; do
  # Some of the prompts are tones, silence or animals.
  mapfile -t prompts < <(find "$voice" -name '*.g722' |
    grep -vE 'silence|beep|tone|monkeys|confbridge-(join|leave)' | sort)
  ffmpeg -v error -y -f g722 -i <(cat "${prompts[@]}") -t 600 -b:a 32k \
    "$output_directory/speech/asterisk_mixed_${voice##*/}.opus"
done
for piece in /usr/share/asterisk/moh/*.g722; do
  ffmpeg -v error -y -f g722 -i "$piece" -b:a 24k \
    "$output_directory/noise/music_$(basename "$piece" .g722).opus"
done
