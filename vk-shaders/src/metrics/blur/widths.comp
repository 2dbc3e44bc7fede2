#version 460
// Counts the pixels that lie on an edge, and sums the edge's width at each.

layout(constant_id = 0) const int WEAK_GRADIENT = 0;
layout(constant_id = 1) const int STRONG_GRADIENT = 0;
layout(constant_id = 2) const int MAX_REACH = 0;
layout(constant_id = 3) const int WIDTH_BITS = 0;

const int DEPTH = 8;
const int SUM_COUNT = 3;

#include "metrics/blur/planes.glsl"
#include "metrics/glsl/sums.glsl"

Address scratch;

int loadBits(uint offset, int bits) {
    return int(bitfieldExtract(In32(scratch + (offset & ~3u)).value, 8 * int(offset & 3), bits));
}

int smoothedAt(ivec2 pixel) {
    return loadBits(smoothedOffset + pixel.y * smoothed.stride + pixel.x, 8);
}

int gradientAt(ivec2 pixel) {
    return loadBits(gradientsOffset + pixel.y * gradients.stride + 2 * pixel.x, 16);
}

ivec2 stepAlong(int gradient) {
    int direction = gradient & ((1 << DIRECTION_BITS) - 1);
    return ivec2(direction == VERTICAL ? 0 : 1, direction == HORIZONTAL ? 0 : direction == RISING ? -1 : 1);
}

// Whether the gradient's magnitude exceeds `threshold`, and that of both neighbours along it.
// No pixel of the border has a magnitude, so the neighbours are in the picture.
bool isRidge(ivec2 pixel, int threshold) {
    int gradient = gradientAt(pixel);
    int magnitude = gradient >> DIRECTION_BITS;
    if (magnitude <= threshold) {
        return false;
    }
    ivec2 along = stepAlong(gradient);
    return magnitude > max(gradientAt(pixel - along), gradientAt(pixel + along)) >> DIRECTION_BITS;
}

bool isEdge(ivec2 pixel) {
    if (!isInPicture(pixel) || !isRidge(pixel, WEAK_GRADIENT)) {
        return false;
    }
    if (gradientAt(pixel) >> DIRECTION_BITS > STRONG_GRADIENT) {
        return true;
    }
    for (int neighbour = 0; neighbour < 9; neighbour++) {
        if (isRidge(pixel + ivec2(neighbour % 3 - 1, neighbour / 3 - 1), STRONG_GRADIENT)) {
            return true;
        }
    }
    return false;
}

// For how many steps the picture keeps changing with the sign of `slope`, or -1 if it does so up to its edge.
int reach(ivec2 pixel, ivec2 along, int slope) {
    int last = smoothedAt(pixel);
    for (int steps = 0; steps < MAX_REACH; steps++) {
        pixel += along;
        if (!isInPicture(pixel)) {
            return -1;
        }
        int next = smoothedAt(pixel);
        if ((next - last) * slope <= 0) {
            return steps;
        }
        last = next;
    }
    return MAX_REACH;
}

uint widthAt(ivec2 pixel) {
    ivec2 along = stepAlong(gradientAt(pixel));
    int slope = smoothedAt(pixel) > smoothedAt(pixel - along) ? 1 : -1;
    int back = reach(pixel, -along, -slope);
    int on = reach(pixel, along, slope);
    int steps = min(back, on) < 0 ? 0 : back + on;
    return along.x * along.y == 0 ? uint(steps) << WIDTH_BITS : In32(diagonalWidths + 4 * steps).value;
}

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    scratch = job.scratch;
    uint count = 0;
    uint64_t total = 0;
    for (int i = 0; i < 4; i++) {
        ivec2 pixel = firstPixel() + ivec2(i, 0);
        uint width = isEdge(pixel) ? widthAt(pixel) : 0;
        count += uint(width > 0);
        total += width;
    }
    addToSum(0, count);
    addToWideSum(1, total);
    publishSums(job.sums + sumsOffset);
}
