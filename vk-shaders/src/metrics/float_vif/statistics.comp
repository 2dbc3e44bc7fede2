#version 460
// Sums a level's information along rows. In each tile an invocation filters one column of the
// band downwards, and then four neighbours across.

#include "metrics/glsl/job.glsl"

layout(constant_id = 0) const int DEPTH = 8;

#include "metrics/glsl/band.glsl"
#include "metrics/glsl/centred.glsl"
#include "metrics/float_vif/information.glsl"
#include "metrics/float_vif/window.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Window window;
    Viewer viewer;
    Level source;
    uint rowsOffset;
};

// Weighted sums of x, y, x², y² and xy, for four neighbours.
struct Moments {
    vec4 x, y, xx, yy, xy;
};

const Moments NO_MOMENTS = Moments(vec4(0), vec4(0), vec4(0), vec4(0), vec4(0));
const int MOMENT_COUNT = 5;

// The padding puts the rows in different banks.
shared float filtered[MOMENT_COUNT][BAND_ROWS][TILE_COLUMNS + 1];

Moments accumulate(Moments sums, vec4 weights, float x, float y, float xx, float yy, float xy) {
    precise vec4 sumX = sums.x + weights * x, sumY = sums.y + weights * y;
    precise vec4 sumXX = sums.xx + weights * xx, sumYY = sums.yy + weights * yy, sumXY = sums.xy + weights * xy;
    return Moments(sumX, sumY, sumXX, sumYY, sumXY);
}

int stepCount() {
    return 2 * window.radius + 4;
}

void filterDown(Job job, int left) {
    int column = int(gl_LocalInvocationIndex), x = mirror(left - window.radius + column, source.plane.width);
    Moments sums = NO_MOMENTS;
    for (int step = 0; step < stepCount(); step++) {
        vec2 pair = loadCentred(job, source, x, mirror(bandTop() - window.radius + step, source.plane.height));
        precise vec3 products = pair.xyx * pair.xyy;
        sums = accumulate(sums, window.steps.at[step], pair.x, pair.y, products.x, products.y, products.z);
    }
    [[unroll]] for (int row = 0; row < BAND_ROWS; row++) {
        filtered[0][row][column] = sums.x[row];
        filtered[1][row][column] = sums.y[row];
        filtered[2][row][column] = sums.xx[row];
        filtered[3][row][column] = sums.yy[row];
        filtered[4][row][column] = sums.xy[row];
    }
}

Moments filterAcross() {
    Moments sums = NO_MOMENTS;
    for (int step = 0; step < stepCount(); step++) {
        int row = ownRow(), at = 4 * ownQuad() + step;
        sums = accumulate(sums, window.steps.at[step], filtered[0][row][at], filtered[1][row][at],
                          filtered[2][row][at], filtered[3][row][at], filtered[4][row][at]);
    }
    return sums;
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    for (int left = 0; left < source.plane.width; left += window.tileOutputs) {
        int columns = min(window.tileOutputs, source.plane.width - left);
        filterDown(job, left);
        barrier();
        vec4 kept = vec4(0), available = vec4(0);
        if (4 * ownQuad() < columns) {
            Moments sums = filterAcross();
            // Not [[unroll]], which would lose `precise`.
            for (int i = 0; i < 4; i++) {
                vec2 terms = information(viewer, vec2(sums.x[i], sums.y[i]), vec2(sums.xx[i], sums.yy[i]), sums.xy[i]);
                kept[i] = terms.x;
                available[i] = terms.y;
            }
        }
        addTile(kept, available, columns);
    }
    storeRowTotals(job.scratch + rowsOffset);
}
