#version 460
// Copies components of producers' frames into plain planes of the store, and turns them upright.
// An invocation writes 16 bytes. Samples past the picture's width become zero.

#include "gpu/prelude.glsl"
#include "frame/batching.glsl"

layout(local_size_x = 32, local_size_y = 8) in;

layout(constant_id = 0) const int DEPTH = 8;
// Unused bits below a sample in its 16-bit word.
layout(constant_id = 1) const int LOW_PADDING = 0;
// Samples from one pixel's value to the next one's.
layout(constant_id = 2) const int STEP = 1;
// Three 10-bit samples share each 32-bit word.
layout(constant_id = 3) const bool IN_TRIPLES = false;
// The source's rows become columns, and its columns and its rows are read last to first.
layout(constant_id = 4) const bool TRANSPOSES = false;
layout(constant_id = 5) const bool REVERSES_COLUMNS = false;
layout(constant_id = 6) const bool REVERSES_ROWS = false;
// Each of the source's columns becomes two rows.
layout(constant_id = 7) const bool REPEATS = false;

const int SAMPLE_BYTES = DEPTH > 8 ? 2 : 1;
const int SAMPLE_BITS = 8 * SAMPLE_BYTES;
const int SAMPLES_PER_WORD = 4 / SAMPLE_BYTES;
const int BLOCK_BYTES = 16;
const int SAMPLES_PER_BLOCK = BLOCK_BYTES / SAMPLE_BYTES;
const int SAMPLE_MASK = (1 << DEPTH) - 1;

layout(push_constant, scalar) uniform Parameters {
    // From a component's top row to its plane.
    Task tasks[TASKS_PER_DISPATCH];
    int sourceStride;
    uint firstSample;
    uint width;
    uint height;
    uint planeStride;
    uvec2 sourceSize;
};

uint loadByte(Address at) {
    return (In32(at & ~3ul).value >> (8 * (uint(at) & 3))) & 0xff;
}

// The source's column and row for a position in the store.
uvec2 sourcePosition(uint x, uint y) {
    uvec2 position = TRANSPOSES ? uvec2(REPEATS ? y / 2 : y, x) : uvec2(x, y);
    return mix(position, sourceSize - 1 - position, bvec2(REVERSES_COLUMNS, REVERSES_ROWS));
}

Address sourceRow(Address source, uint row) {
    return source + Address(int64_t(sourceStride) * int(row));
}

uint loadSample(Address source, uvec2 place) {
    Address row = sourceRow(source, place.y);
    uint position = firstSample + place.x * STEP;
    if (IN_TRIPLES) {
        return (In32(row + 4 * (position / 3)).value >> (DEPTH * (position % 3))) & SAMPLE_MASK;
    }
    Address at = row + position * SAMPLE_BYTES;
    uint word = SAMPLE_BYTES == 1 ? loadByte(at) : loadByte(at) | (loadByte(at + 1) << 8);
    return (word >> LOW_PADDING) & SAMPLE_MASK;
}

uvec4 gatherBlock(Address source, uint x, uint y) {
    uvec4 block = uvec4(0);
    [[unroll]] for (int i = 0; i < SAMPLES_PER_BLOCK; i++) {
        uint value = loadSample(source, sourcePosition(min(x + i, width - 1), y));
        block[i / SAMPLES_PER_WORD] |= (x + i < width ? value : 0) << (i % SAMPLES_PER_WORD * SAMPLE_BITS);
    }
    return block;
}

uvec4 copyBlock(Address at) {
    uvec4 block = In128(at).value;
    return SAMPLE_BYTES == 1 ? block : (block >> LOW_PADDING) & (uint(SAMPLE_MASK) * 0x10001);
}

void main() {
    uint x = gl_GlobalInvocationID.x * SAMPLES_PER_BLOCK;
    uint y = gl_GlobalInvocationID.y;
    if (x * SAMPLE_BYTES >= planeStride || y >= height) {
        return;
    }
    Task task = tasks[gl_WorkGroupID.z];
    Address first = sourceRow(task.source, sourcePosition(x, y).y) + (firstSample + x) * SAMPLE_BYTES;
    const bool IN_ORDER = !IN_TRIPLES && STEP == 1 && !TRANSPOSES && !REVERSES_COLUMNS;
    bool contiguous = IN_ORDER && uint(first) % BLOCK_BYTES == 0 && x + SAMPLES_PER_BLOCK <= width;
    Address target = task.target + y * planeStride + x * SAMPLE_BYTES;
    Out128(target).value = contiguous ? copyBlock(first) : gatherBlock(task.source, x, y);
}
