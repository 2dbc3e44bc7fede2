#version 460
// Brings a picture to CAMBI's size and depth, smooths dither away, and flags the textured pixels.

#include "metrics/glsl/job.glsl"
#include "metrics/cambi/levels.glsl"

// A workgroup's samples. A column's rows are the bits of one word.
const int COLUMNS = 64, ROWS = 32;
const int ROWS_PER_INVOCATION = 8;
const int INVOCATIONS = COLUMNS * ROWS / ROWS_PER_INVOCATION;
const int MASK_RADIUS = 3;
const int MASK_SIDE = 2 * MASK_RADIUS + 1;
// Smoothing and the test for flatness each look one sample further right and down.
const int MARGIN = 2 * MASK_RADIUS + 2;
// Mirrors PREPARE_TILE in passes.rs.
const int TILE_WIDTH = COLUMNS - MARGIN, TILE_HEIGHT = ROWS - MARGIN;
const int LEVEL_BITS = 10;

layout(local_size_x = COLUMNS, local_size_y = ROWS / ROWS_PER_INVOCATION) in;

layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Positions { uint at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    // The store's column and row behind each of the target's.
    Positions sourceColumns;
    Positions sourceRows;
    uint sourceStride;
    int sourceDepth;
    uint readsReference;
    uint smoothsDither;
    // A pixel with no more flat pixels than this around it is textured.
    int flatThreshold;
    Plane target;
    uint targetOffset;
};

shared uint samples[ROWS][COLUMNS];
shared uint levels[ROWS][COLUMNS];
shared uint flatRows[COLUMNS];

uint loadSample(Address source, uint column, uint row) {
    uint bytes = sourceDepth > 8 ? 2 : 1;
    uint offset = row * sourceStride + column * bytes;
    uint value = bitfieldExtract(In32(source + (offset & ~3u)).value, int(offset & 3) * 8, int(bytes) * 8);
    // Exact for fewer than LEVEL_BITS, rounded for more.
    return ((value << LEVEL_BITS) + (1u << (sourceDepth - 1))) >> sourceDepth;
}

// Bit i says whether row `top + i` equals its neighbours to the right and below.
uint findFlatRows(ivec2 corner, int column, int right, int top) {
    uint found = 0;
    [[unroll]] for (int i = 0; i < ROWS_PER_INVOCATION; i++) {
        int row = top + i;
        uint level = levels[row][column];
        bool same = level == levels[row][right] && level == levels[min(row + 1, ROWS - 1)][column];
        found |= uint(same && uint(corner.y + row) < target.height) << i;
    }
    return uint(corner.x + column) < target.width ? found : 0;
}

uint flagged(int x, int y, int flatCount) {
    return levels[y + MASK_RADIUS][x + MASK_RADIUS] | (flatCount > flatThreshold ? 0 : TEXTURED);
}

int flatInColumn(int column, int top) {
    return bitCount(bitfieldExtract(flatRows[column], top, MASK_SIDE));
}

void storeTile(Address pixels, ivec2 origin) {
    for (int first = 2 * int(gl_LocalInvocationIndex); first < TILE_WIDTH * TILE_HEIGHT; first += 2 * INVOCATIONS) {
        int x = first % TILE_WIDTH, y = first / TILE_WIDTH;
        if (origin.x + x < target.width && origin.y + y < target.height) {
            int inBoth = 0;
            [[unroll]] for (int i = 1; i < MASK_SIDE; i++) {
                inBoth += flatInColumn(x + i, y);
            }
            uint left = flagged(x, y, inBoth + flatInColumn(x, y));
            uint right = flagged(x + 1, y, inBoth + flatInColumn(x + MASK_SIDE, y));
            storePixelPair(pixels, target, origin.x + x, origin.y + y, left, right);
        }
    }
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    Address source = readsReference != 0 ? job.reference : job.distorted;
    ivec2 origin = ivec2(gl_WorkGroupID.xy) * ivec2(TILE_WIDTH, TILE_HEIGHT);
    ivec2 corner = origin - MASK_RADIUS;
    int column = int(gl_LocalInvocationID.x), right = min(column + 1, COLUMNS - 1);
    int top = int(gl_LocalInvocationID.y) * ROWS_PER_INVOCATION;

    // Repeating the edges gives libvmaf's shorter filters in the last column and row.
    uint sourceColumn = sourceColumns.at[clamp(corner.x + column, 0, target.width - 1)];
    [[unroll]] for (int i = 0; i < ROWS_PER_INVOCATION; i++) {
        uint sourceRow = sourceRows.at[clamp(corner.y + top + i, 0, target.height - 1)];
        samples[top + i][column] = loadSample(source, sourceColumn, sourceRow);
    }
    if (top == 0) {
        flatRows[column] = 0;
    }
    barrier();
    [[unroll]] for (int i = 0; i < ROWS_PER_INVOCATION; i++) {
        int row = top + i, below = min(row + 1, ROWS - 1);
        uint square = samples[row][column] + samples[row][right] + samples[below][column] + samples[below][right];
        levels[row][column] = smoothsDither != 0 ? square / 4 : samples[row][column];
    }
    barrier();
    atomicOr(flatRows[column], findFlatRows(corner, column, right, top) << top);
    barrier();
    storeTile(job.scratch + targetOffset, origin);
}
