// The sum of absolute values of the blurred difference between two reference frames.
// An invocation walks down a strip and keeps the last five rows in registers. The includer defines STRIP_COLUMNS.

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const int DEPTH = 8;
layout(constant_id = 3) const int STRIP_ROWS = 1;

const int SUM_COUNT = 1;
const int RADIUS = 2;
const int TAPS = 2 * RADIUS + 1;
const int SPAN = STRIP_COLUMNS + 2 * RADIUS;
// The span lies in aligned quads: the strip's own, and one on either side.
const int QUADS = STRIP_COLUMNS / 4 + 2;
const int OUTER_TAP = 3571, INNER_TAP = 16004, CENTRE_TAP = 26386;
const int TAP_BITS = 16;

#include "metrics/glsl/plane.glsl"
#include "metrics/glsl/sums.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane luma;
    uint framesBack;
    uint sumsOffset;
};

// The rounded, shifted blur. The full sum needs 33 bits, so this forms half of it: the bit that
// is lost lies below the rounding term and cannot change the result.
int blur(int outer, int inner, int centre, int shift) {
    int halfSum = OUTER_TAP / 2 * outer + (outer >> 1) + INNER_TAP / 2 * inner + CENTRE_TAP / 2 * centre;
    return (halfSum + (1 << (shift - 2))) >> (shift - 1);
}

void loadDifferences(Address earlier, Address current, int x, int y, out int differences[SPAN]) {
    uint row = mirror(y, luma.height) * luma.stride;
    ivec4 quads[QUADS];
    [[unroll]] for (int quad = 0; quad < QUADS; quad++) {
        uint offset = row + quadOffset(luma, x + 4 * (quad - 1));
        quads[quad] = loadQuad(earlier + offset) - loadQuad(current + offset);
    }
    [[unroll]] for (int i = 0; i < SPAN; i++) {
        differences[i] = quads[(i + 4 - RADIUS) / 4][(i + 4 - RADIUS) % 4];
    }
}

void mirrorColumns(int x, inout int columns[SPAN]) {
    if (x == 0) {
        columns[0] = columns[4];
        columns[1] = columns[3];
    }
    [[dont_flatten]] if (x + SPAN - RADIUS > luma.width) {
        [[unroll]] for (int i = RADIUS + 1; i < SPAN; i++) {
            int beyond = x + i - RADIUS - luma.width;
            columns[i] = beyond == 0 ? columns[i - 2] : beyond == 1 ? columns[max(i - 4, 0)] : columns[i];
        }
    }
}

uint sumStrip(Address earlier, Address current, int x, int top) {
    int rows[TAPS][SPAN];
    [[unroll]] for (int row = 1; row < TAPS; row++) {
        loadDifferences(earlier, current, x, top + row - 1 - RADIUS, rows[row]);
    }
    uint total = 0;
    [[unroll]] for (int step = 0; step < STRIP_ROWS; step++) {
        [[unroll]] for (int row = 1; row < TAPS; row++) {
            rows[row - 1] = rows[row];
        }
        loadDifferences(earlier, current, x, top + step + RADIUS, rows[TAPS - 1]);
        int columns[SPAN];
        [[unroll]] for (int i = 0; i < SPAN; i++) {
            columns[i] = blur(rows[0][i] + rows[4][i], rows[1][i] + rows[3][i], rows[2][i], DEPTH);
        }
        mirrorColumns(x, columns);
        uint rowTotal = 0;
        [[unroll]] for (int i = 0; i < STRIP_COLUMNS; i++) {
            int blurred = blur(columns[i] + columns[i + 4], columns[i + 1] + columns[i + 3], columns[i + 2], TAP_BITS);
            rowTotal += x + i < luma.width ? abs(blurred) : 0;
        }
        total += top + step < luma.height ? rowTotal : 0;
    }
    return total;
}

void main() {
    clearSums();
    barrier();
    Address earlier = jobs.at[gl_WorkGroupID.z].earlier[framesBack - 1];
    Job job = jobs.at[gl_WorkGroupID.z];
    int x = int(gl_GlobalInvocationID.x) * STRIP_COLUMNS;
    int top = int(gl_GlobalInvocationID.y) * STRIP_ROWS;
    bool inside = x < luma.width && top < luma.height;
    addToSum(0, inside ? sumStrip(earlier, job.reference, x, top) : 0);
    publishSums(job.sums + sumsOffset);
}
