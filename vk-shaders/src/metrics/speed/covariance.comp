#version 460
// One entry of a plane's covariance: between two samples of a block, as the block slides over the plane.
// The C sums in doubles and rounds to a float, so a FloatFloat sum in another order gives the same float.

#include "metrics/speed/workspace.glsl"
#include "metrics/glsl/float_float.glsl"

const int INVOCATIONS = 64;

layout(local_size_x = INVOCATIONS) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Workspace workspace;
};

struct Moments {
    FloatFloat first;
    FloatFloat second;
    FloatFloat product;
};

shared Moments partials[INVOCATIONS];

Moments join(Moments a, Moments b) {
    return Moments(add(a.first, b.first), add(a.second, b.second), add(a.product, b.product));
}

// Each row of the lower triangle is followed by the row that makes the two ORDER long.
ivec2 lowerEntry(int index) {
    int row = ORDER - 1 - index / ORDER, column = index % ORDER;
    return column <= row ? ivec2(row, column) : ivec2(ORDER - 2 - row, column - row - 1);
}

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    Floats detail = detailPlane(workspace, scratch, gl_WorkGroupID.y);
    ivec2 entry = lowerEntry(int(gl_WorkGroupID.x));
    ivec2 offsets = ivec2(sampleOffset(workspace, entry.x), sampleOffset(workspace, entry.y));
    uvec2 places = (workspace.blocks - 1) * BLOCK_SIDE + 1;
    uint count = places.x * places.y, lane = gl_LocalInvocationIndex;

    Moments moments = Moments(widen(0), widen(0), widen(0));
    for (uint place = lane; place < count; place += INVOCATIONS) {
        uint corner = place / places.x * workspace.decimated.x + place % places.x;
        float first = detail.at[corner + offsets.x], second = detail.at[corner + offsets.y];
        moments = join(moments, Moments(widen(first), widen(second), exactProduct(first, second)));
    }
    [[dont_unroll]] for (uint kept = INVOCATIONS / 2; kept > 0; kept /= 2) {
        if (lane >= kept && lane < 2 * kept) {
            partials[lane] = moments;
        }
        barrier();
        if (lane < kept) {
            moments = join(moments, partials[lane + kept]);
        }
    }
    if (lane == 0) {
        FloatFloat ofMeans = divide(multiply(moments.first, moments.second), widen(count));
        float covariance = divide(add(moments.product, negate(ofMeans)), widen(count)).high;
        Model model = planeModel(workspace, scratch, gl_WorkGroupID.y);
        model.covariance[entry.x * ORDER + entry.y] = covariance;
        model.covariance[entry.y * ORDER + entry.x] = covariance;
    }
}
