// Keeps the latest frames of each input in a ring buffer, and posts a copy on request.
class RecorderProcessor extends AudioWorkletProcessor {
  writtenFrameCount = 0;

  /** @param {{ numberOfInputs: number, processorOptions: { capacity: number } }} options */
  constructor({ numberOfInputs, processorOptions: { capacity } }) {
    super();
    this.rings = Array.from({ length: numberOfInputs }, () => new Float32Array(capacity));
    this.port.onmessage = () => {
      const tracks = this.rings.map((ring) => this.copyInOrder(ring));
      this.port.postMessage(
        tracks,
        tracks.map(({ buffer }) => buffer),
      );
    };
  }

  /** @param {Float32Array<ArrayBuffer>} ring */
  copyInOrder(ring) {
    if (this.writtenFrameCount <= ring.length) return ring.slice(0, this.writtenFrameCount);
    const oldestIndex = this.writtenFrameCount % ring.length;
    const track = new Float32Array(ring.length);
    track.set(ring.subarray(oldestIndex));
    track.set(ring.subarray(0, oldestIndex), ring.length - oldestIndex);
    return track;
  }

  /** @type {(inputs: Float32Array[][], outputs: Float32Array[][]) => boolean} */
  process(inputs, outputs) {
    const frameCount = outputs[0][0].length;
    for (let input = 0; input < this.rings.length; input++) {
      const ring = this.rings[input];
      for (let frame = 0; frame < frameCount; frame++) {
        ring[(this.writtenFrameCount + frame) % ring.length] = inputs[input][0]?.[frame] ?? 0;
      }
    }
    this.writtenFrameCount += frameCount;
    return true;
  }
}

registerProcessor("recorder", RecorderProcessor);
