#version 460
// For each picture, the sum of its samples and the wide sum of their squares.

const int SUMS_PER_PICTURE = 3;
const int SUM_COUNT = 2 * SUMS_PER_PICTURE;
// Up to this depth a float holds every square exactly.
const int EXACT_DEPTH = 12;

#include "metrics/psnr/run.glsl"

struct Moments {
    uint first;
    uint64_t second;
};

Moments ofReference = Moments(0, 0), ofDistorted = Moments(0, 0);

void addQuad(inout Moments moments, uvec4 samples) {
    moments.first += samples.x + samples.y + samples.z + samples.w;
    // libvmaf rounds each square to a float.
    moments.second += totalOfSquares(DEPTH > EXACT_DEPTH ? uvec4(vec4(samples) * vec4(samples)) : samples * samples);
}

void addSamples(inout Moments moments, uvec4 block) {
    if (SAMPLE_BYTES == 2) {
        addQuad(moments, unpackHalves(block.xy));
        addQuad(moments, unpackHalves(block.zw));
        return;
    }
    [[unroll]] for (int word = 0; word < 4; word++) {
        addQuad(moments, unpackBytes(block[word]));
    }
}

void addBlock(uvec4 reference, uvec4 distorted) {
    addSamples(ofReference, reference);
    addSamples(ofDistorted, distorted);
}

void addMoments(int index, Moments moments) {
    addToSum(index, moments.first);
    addToWideSum(index + 1, moments.second);
}

void addTotals() {
    addMoments(0, ofReference);
    addMoments(SUMS_PER_PICTURE, ofDistorted);
}
