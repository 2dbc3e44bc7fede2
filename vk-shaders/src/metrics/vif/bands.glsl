// VIF's first scale on a device's matrix units, with the same sums as vif.comp.
// A team walks along a band of BLOCK rows, BLOCK columns a step, and never waits for another.

#include "metrics/vif/digits.glsl"
#include "metrics/vif/score.glsl"

// Signed, because NVIDIA's compiler would wait for an unsigned load in order to mask it.
layout(buffer_reference, buffer_reference_align = 2) readonly buffer In16 { int16_t value; };

const int PRODUCT_COUNT = 3;
const ivec2 PRODUCT_SIDES[PRODUCT_COUNT] = { ivec2(REFERENCE), ivec2(DISTORTED), ivec2(REFERENCE, DISTORTED) };
const int SAMPLE_BITS = 8 * SAMPLE_BYTES;
// A lane reads two neighbouring columns: four rows of each of two blocks.
const int LANE_ROWS = 8;
const int MEAN_DIGITS = 2, PRODUCT_DIGITS = (2 * DEPTH + DIGIT_BITS - 1) / DIGIT_BITS;

// A lane's part of a block that has been filtered vertically: four columns of a row in each set of lines.
struct Columns {
    Digits means[2][2];
    Digits products[PRODUCT_COUNT][2];
    // For the next scale, which has one set.
    Digits halved[2];
};

// A row's two columns lie in a word of each picture.
uvec2 joinColumns(uint leftPair, uint rightPair) {
    return uvec2(leftPair & 0xffff, leftPair >> 16) | (uvec2(rightPair & 0xffff, rightPair >> 16) << SAMPLE_BITS);
}

uint sampleOf(uvec2 words, int side, int column) {
    return (words[side] >> (column * SAMPLE_BITS)) & ((1 << SAMPLE_BITS) - 1);
}

// `rows` are offsets in the source.
void loadBlock(Job job, int left, uint rows[LANE_ROWS], out uvec2 words[LANE_ROWS]) {
    int x = left + int(matrixLane() / 4 * 2);
    [[dont_flatten]] if (left < 0 || left + BLOCK > source.width) {
        [[unroll]] for (int i = 0; i < LANE_ROWS; i++) {
            words[i] = joinColumns(loadPair(job, mirror(x, source.width), rows[i]), loadPair(job, mirror(x + 1, source.width), rows[i]));
        }
        return;
    }
    [[unroll]] for (int i = 0; i < LANE_ROWS; i++) {
        uint offset = rows[i] + x * SAMPLE_BYTES;
        if (SAMPLE_BYTES == 1) {
            words[i] = uvec2(In16(job.reference + offset).value, In16(job.distorted + offset).value);
        } else {
            words[i] = uvec2(In32(job.reference + offset).value, In32(job.distorted + offset).value);
        }
    }
}

// The even columns go to the first `count` factors and the odd ones to the next.
void storeInputs(uvec2 words[LANE_ROWS], ivec2 sides, bool multiplied, int count) {
    matrixBarrier();
    [[unroll]] for (int column = 0; column < 2; column++) {
        [[unroll]] for (int block = 0; block < 2; block++) {
            uvec4 numbers;
            [[unroll]] for (int i = 0; i < 4; i++) {
                uvec2 row = words[4 * block + i];
                numbers[i] = sampleOf(row, sides.x, column) * (multiplied ? sampleOf(row, sides.y, column) : 1);
            }
            storeDigits(column * count, count, block, toDigits(numbers, count));
        }
    }
    matrixBarrier();
}

// Filters the inputs vertically. A lane's parts of the even and the odd columns make four neighbouring columns.
void blurInputs(Filters filters, int inputDigits, int shift, int digits, out Digits rows[2]) {
    uvec4 even = blurDigits(filters, 0, inputDigits, shift), odd = blurDigits(filters, inputDigits, inputDigits, shift);
    rows[0] = toDigits(uvec4(even.x, odd.x, even.y, odd.y), digits);
    rows[1] = toDigits(uvec4(even.z, odd.z, even.w, odd.w), digits);
}

void filterMeans(Filters filters, uvec2 words[LANE_ROWS], int side, inout Columns columns) {
    storeInputs(words, ivec2(side), false, SAMPLE_BYTES);
    blurInputs(filters, SAMPLE_BYTES, DEPTH, MEAN_DIGITS, columns.means[side]);
    uvec2 even = halveDigits(filters, 0, SAMPLE_BYTES, DEPTH), odd = halveDigits(filters, SAMPLE_BYTES, SAMPLE_BYTES, DEPTH);
    columns.halved[side] = toDigits(uvec4(even.x, odd.x, even.y, odd.y), MEAN_DIGITS);
}

void filterProducts(Filters filters, uvec2 words[LANE_ROWS], int product, inout Columns columns) {
    storeInputs(words, PRODUCT_SIDES[product], true, PRODUCT_DIGITS);
    blurInputs(filters, PRODUCT_DIGITS, 2 * (DEPTH - 8), MAX_DIGITS, columns.products[product]);
}

// For the horizontal filter.
void storeColumns(int factor, int count, Digits older, Digits newer) {
    storeDigits(factor, count, 0, older);
    storeDigits(factor, count, 1, newer);
}

// Where in a block the horizontal filter leaves a lane's results: four for each set of lines.
ivec2 pixelOffset(int pixel) {
    return ivec2(matrixLane() / 4 + pixel / 2 % 2 * LINES, matrixLane() % 4 * 2 + pixel % 2 + pixel / 4 * LINES);
}

void storeNextScale(Job job, ivec2 corner, uvec2 pairs) {
    [[unroll]] for (int i = 0; i < 2; i++) {
        ivec2 position = (corner >> 1) + pixelOffset(i);
        if (position.x < source.width >> 1 && position.y < source.height >> 1) {
            Out32(job.scratch + (nextOffset + position.y * nextStride + 4 * position.x)).value = pairs[i];
        }
    }
}

// Filters the block at `corner`. `words` are its second block of inputs; `columns` were made of the first.
void filterBlock(Job job, ivec2 corner, uvec2 words[LANE_ROWS], inout Columns columns, out Moments moments[RUN]) {
    Filters filters = loadFilters();
    Columns older = columns;
    uvec4 means[2][2];
    uvec2 halved[2];
    [[unroll]] for (int side = 0; side < 2; side++) {
        filterMeans(filters, words, side, columns);
        matrixBarrier();
        storeColumns(0, MEAN_DIGITS, older.means[side][0], columns.means[side][0]);
        storeColumns(MEAN_DIGITS, MEAN_DIGITS, older.means[side][1], columns.means[side][1]);
        storeColumns(2 * MEAN_DIGITS, MEAN_DIGITS, older.halved[side], columns.halved[side]);
        matrixBarrier();
        means[side][0] = blurDigits(filters, 0, MEAN_DIGITS, 0);
        means[side][1] = blurDigits(filters, MEAN_DIGITS, MEAN_DIGITS, 0);
        halved[side] = halveDigits(filters, 2 * MEAN_DIGITS, MEAN_DIGITS, TAP_BITS);
    }
    storeNextScale(job, corner, halved[REFERENCE] | halved[DISTORTED] << 16);

    ivec3 covariances[RUN];
    [[unroll]] for (int product = 0; product < PRODUCT_COUNT; product++) {
        filterProducts(filters, words, product, columns);
        matrixBarrier();
        storeColumns(0, MAX_DIGITS, older.products[product][0], columns.products[product][0]);
        storeColumns(MAX_DIGITS, MAX_DIGITS, older.products[product][1], columns.products[product][1]);
        matrixBarrier();
        ivec2 sides = PRODUCT_SIDES[product];
        [[unroll]] for (int set = 0; set < 2; set++) {
            uvec4 blurred = blurDigits(filters, set * MAX_DIGITS, MAX_DIGITS, TAP_BITS);
            [[unroll]] for (int i = 0; i < 4; i++) {
                covariances[4 * set + i][product] = covarianceOf(blurred[i], means[sides.x][set][i], means[sides.y][set][i]);
            }
        }
    }
    [[unroll]] for (int pixel = 0; pixel < RUN; pixel++) {
        moments[pixel] = Moments(covariances[pixel].x, max(covariances[pixel].y, 0), covariances[pixel].z);
    }
}

Columns filterFirstColumns(uvec2 words[LANE_ROWS]) {
    Filters filters = loadFilters();
    Columns columns;
    [[unroll]] for (int side = 0; side < 2; side++) {
        filterMeans(filters, words, side, columns);
    }
    [[unroll]] for (int product = 0; product < PRODUCT_COUNT; product++) {
        filterProducts(filters, words, product, columns);
    }
    return columns;
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    // Teams take the stretches of each band in turn. Those left over lie below the picture.
    int stretch = int(gl_WorkGroupID.x * TEAMS + matrixTeam()), length = steps * BLOCK;
    int stretchesAcross = (source.width + length - 1) / length;
    int left = stretch % stretchesAcross * length, top = stretch / stretchesAcross * BLOCK;
    uint rows[LANE_ROWS];
    [[unroll]] for (int i = 0; i < LANE_ROWS; i++) {
        rows[i] = rowOffset(top - MAX_RADIUS + int(matrixLane() % 4 * 4) + i / 4 * BLOCK + i % 4);
    }
    uvec2 firstWords[LANE_ROWS], words[LANE_ROWS];
    loadBlock(job, left - MAX_RADIUS, rows, firstWords);
    loadBlock(job, left + MAX_RADIUS, rows, words);
    clearSums();
    storeTaps();
    barrier();

    Columns columns = filterFirstColumns(firstWords);
    Totals totals = Totals(0, 0, 0, uint[](0, 0));
    [[dont_unroll]] for (int x = left; x < left + length; x += BLOCK) {
        Moments moments[RUN];
        filterBlock(job, ivec2(x, top), words, columns, moments);
        // The next step's loads are under way while this one is scored.
        loadBlock(job, x + BLOCK + MAX_RADIUS, rows, words);
        [[dont_flatten]] if (x + BLOCK > source.width || top + BLOCK > source.height) {
            [[unroll]] for (int pixel = 0; pixel < RUN; pixel++) {
                ivec2 position = ivec2(x, top) + pixelOffset(pixel);
                leaveOutUnless(position.x < source.width && position.y < source.height, moments[pixel], totals);
            }
        }
        scoreRun(moments, totals);
    }
    publishTotals(job, totals);
}
