#version 460
// Each pixel's banding, from how often its level and the levels near it occur in its window.
//
// An invocation slides the histogram of one column of the window down a tile, and a pixel adds up
// its neighbours' histograms. Shared memory holds only a range of the levels, so each tile has a
// workgroup for every range. Most find none of their levels and leave at once.

#include "metrics/glsl/job.glsl"
#include "metrics/cambi/keys.glsl"
#include "metrics/cambi/levels.glsl"

// The largest difference of levels that counts as a band's edge.
layout(constant_id = 0) const int STEPS = 4;
layout(constant_id = 1) const int HISTOGRAM_WORDS = 30;

// Mirrored in passes.rs. The rows of a tile are the bits of one word.
const int COLUMNS = 256, ROWS = 32;
// A count takes a byte. Three columns of the largest window add up without overflowing it.
const int COUNTS_PER_WORD = 4;
const int COLUMNS_PER_SUM = 3;
// The words that hold a level and STEPS on either side, wherever in a word they start.
const int NEAR_WORDS = (2 * STEPS + COUNTS_PER_WORD - 1) / COUNTS_PER_WORD + 1;
const int NEAR_COUNTS = NEAR_WORDS * COUNTS_PER_WORD;
const int RANGE_LEVELS = (HISTOGRAM_WORDS - NEAR_WORDS + 1) * COUNTS_PER_WORD;

layout(local_size_x = COLUMNS) in;

// Mirrors `Step` in visibility.rs.
struct Step {
    int darkest;
    int brightest;
    float weight;
};

layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Steps { Step at[]; };
layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Reciprocals { float of[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Steps steps;
    Reciprocals reciprocals;
    Plane plane;
    uint planeOffset;
    uint keysOffset;
    uint selectionOffset;
    int radius;
    // No step is visible outside these levels.
    int darkest;
    int brightest;
    uint rangeCount;
};

// With columns side by side, invocations use different banks whatever their levels.
shared uint histograms[HISTOGRAM_WORDS][COLUMNS];
shared uint rowsInRange;

int levelAt(Address pixels, int x, int y) {
    uint pixel = loadPixel(pixels, plane, clamp(x, 0, plane.width - 1), clamp(y, 0, plane.height - 1));
    return int(uint(x) < plane.width && uint(y) < plane.height ? pixel : TEXTURED);
}

void storeKey(Address keys, int x, int y, uint key) {
    Out32(keys + 4 * uint(y * plane.width + x)).value = key;
}

// The histograms start STEPS below the range's first level.
void tally(int levelInRange, int change) {
    uint bin = levelInRange + STEPS;
    if (bin < HISTOGRAM_WORDS * COUNTS_PER_WORD) {
        histograms[bin / COUNTS_PER_WORD][gl_LocalInvocationIndex] += change << (8 * (bin % COUNTS_PER_WORD));
    }
}

uint oddBytes(uint word) {
    return (word >> 8) & 0x00ff00ff;
}

// How often the window holds each level, from STEPS below this one.
void countWindow(uint levelInRange, out uint counts[NEAR_COUNTS]) {
    uint firstWord = levelInRange / COUNTS_PER_WORD;
    // Whole words carry from byte to byte; the odd bytes' own sums undo that below.
    uint whole[NEAR_WORDS], odd[NEAR_WORDS];
    [[unroll]] for (int word = 0; word < NEAR_WORDS; word++) {
        whole[word] = odd[word] = 0;
    }
    uint column = gl_LocalInvocationIndex - radius, end = gl_LocalInvocationIndex + radius + 1;
    for (; column + COLUMNS_PER_SUM <= end; column += COLUMNS_PER_SUM) {
        [[unroll]] for (int word = 0; word < NEAR_WORDS; word++) {
            uint sum = 0;
            [[unroll]] for (int i = 0; i < COLUMNS_PER_SUM; i++) {
                sum += histograms[firstWord + word][column + i];
            }
            whole[word] += sum;
            odd[word] += oddBytes(sum);
        }
    }
    [[dont_unroll]] for (; column < end; column++) {
        [[unroll]] for (int word = 0; word < NEAR_WORDS; word++) {
            uint single = histograms[firstWord + word][column];
            whole[word] += single;
            odd[word] += oddBytes(single);
        }
    }
    [[unroll]] for (int word = 0; word < NEAR_WORDS; word++) {
        uvec4 four = unpackHalves(uvec2(whole[word] - (odd[word] << 8), odd[word])).xzyw;
        [[unroll]] for (int i = 0; i < COUNTS_PER_WORD; i++) {
            counts[word * COUNTS_PER_WORD + i] = four[i];
        }
    }
    // Moving the counts down by selection keeps them in registers, which an index would not.
    [[unroll]] for (int shift = 1; shift < COUNTS_PER_WORD; shift *= 2) {
        [[unroll]] for (int i = 0; i < NEAR_COUNTS - shift; i++) {
            counts[i] = (levelInRange & shift) != 0 ? counts[i + shift] : counts[i];
        }
    }
}

float banding(int level, int rangeStart) {
    uint counts[NEAR_COUNTS];
    countWindow(level - rangeStart, counts);
    uint same = counts[STEPS];
    float worst = 0;
    [[unroll]] for (int size = 1; size <= STEPS; size++) {
        Step step = steps.at[size - 1];
        uint other = max(counts[STEPS - size], counts[STEPS + size]);
        precise float value = (step.weight * float(same * other)) * reciprocals.of[same + other];
        worst = max(worst, level >= step.darkest && level <= step.brightest ? value : 0);
    }
    return worst;
}

// The rows of this column whose levels are in the range. The first range takes those that are in none.
uint claimRows(Address pixels, Address keys, int x, int top, int rangeStart) {
    uint claimed = 0;
    for (int row = 0; row < min(ROWS, plane.height - top); row++) {
        int level = int(loadPixel(pixels, plane, x, top + row));
        bool visible = level >= darkest && level <= brightest;
        claimed |= uint(visible && uint(level - rangeStart) < RANGE_LEVELS) << row;
        if (!visible && rangeStart == darkest) {
            storeKey(keys, x, top + row, 0);
        }
    }
    return claimed;
}

void startSelection(Selection selection) {
    for (uint bin = gl_LocalInvocationIndex; bin < BINS; bin += COLUMNS) {
        selection.bins[bin] = 0;
    }
    if (gl_LocalInvocationIndex == 0) {
        selection.prefix = 0;
        selection.larger = 0;
    }
}

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    Address pixels = scratch + planeOffset, keys = scratch + keysOffset;
    int column = int(gl_LocalInvocationIndex);
    int x = int(gl_WorkGroupID.x / rangeCount) * (COLUMNS - 2 * radius) + column - radius;
    int top = int(gl_WorkGroupID.y) * ROWS;
    int rangeStart = darkest + int(gl_WorkGroupID.x % rangeCount) * RANGE_LEVELS;
    if (gl_WorkGroupID.xy == uvec2(0)) {
        startSelection(Selection(scratch + selectionOffset));
    }

    if (column == 0) {
        rowsInRange = 0;
    }
    barrier();
    bool inTile = column >= radius && column < COLUMNS - radius && x < plane.width;
    uint ownRows = inTile ? claimRows(pixels, keys, x, top, rangeStart) : 0;
    if (ownRows != 0) {
        atomicOr(rowsInRange, ownRows);
    }
    barrier();
    uint rows = rowsInRange;
    if (rows == 0) {
        return;
    }

    for (int word = 0; word < HISTOGRAM_WORDS; word++) {
        histograms[word][column] = 0;
    }
    int firstRow = findLSB(rows), lastRow = findMSB(rows);
    for (int y = top + firstRow - radius; y <= top + firstRow + radius; y++) {
        tally(levelAt(pixels, x, y) - rangeStart, 1);
    }
    for (int row = firstRow; row <= lastRow; row++) {
        int y = top + row;
        int level = levelAt(pixels, x, y);
        int leaving = levelAt(pixels, x, y - radius), entering = levelAt(pixels, x, y + radius + 1);
        barrier();
        if (bitfieldExtract(ownRows, row, 1) != 0) {
            storeKey(keys, x, y, toKey(banding(level, rangeStart)));
        }
        barrier();
        if (leaving != entering) {
            tally(leaving - rangeStart, -1);
            tally(entering - rangeStart, 1);
        }
    }
}
