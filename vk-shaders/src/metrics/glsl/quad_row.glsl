// Four samples of a row with their neighbours, for kernels that walk down a strip of four columns.
// The includer defines DEPTH.

#include "metrics/glsl/plane.glsl"

// Each member has a sample for each of the four columns. Beyond the plane they hold anything.
struct QuadRow {
    ivec4 left;
    ivec4 centre;
    ivec4 right;
};

// `x` is a multiple of 4.
ivec4 loadQuadAt(Address start, Plane plane, int x, int y) {
    return loadQuad(start + clamp(y, 0, plane.height - 1) * plane.stride + quadOffset(plane, x));
}

QuadRow quadRow(int before, ivec4 centre, int after) {
    return QuadRow(ivec4(before, centre.xyz), centre, ivec4(centre.yzw, after));
}

QuadRow loadQuadRow(Address start, Plane plane, int x, int y) {
    return quadRow(loadQuadAt(start, plane, x - 4, y).w, loadQuadAt(start, plane, x, y), loadQuadAt(start, plane, x + 4, y).x);
}

// Which of the four pixels lie at least `border` from the plane's edges.
bvec4 isInside(Plane plane, int x, int y, int border) {
    ivec4 columns = x + ivec4(0, 1, 2, 3);
    ivec4 margins = min(min(columns, plane.width - 1 - columns), min(y, plane.height - 1 - y));
    return greaterThanEqual(margins, ivec4(border));
}

ivec4 sobelRight(QuadRow above, QuadRow middle, QuadRow below) {
    return above.right - above.left + 2 * (middle.right - middle.left) + below.right - below.left;
}

ivec4 sobelDown(QuadRow above, QuadRow below) {
    return below.left - above.left + 2 * (below.centre - above.centre) + below.right - above.right;
}
