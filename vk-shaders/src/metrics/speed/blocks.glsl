// Each block's variance, as a multiple of the plane's covariance, and its entropy given that variance.
// The includer defines blockVariance.

#include "metrics/speed/workspace.glsl"
#include "metrics/glsl/rounded.glsl"

layout(local_size_x_id = 0) in;

const FloatFloat LOG2_TWO_PI_E = FloatFloat(4.094191074371338, 9.598994665793725e-08);

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Workspace workspace;
    uint statisticsOffset;
    float neuralNoise;
};

shared float rotation[ENTRIES], triangle[ENTRIES];

// y' K^-1 y / ORDER, for the covariance K and the block y that starts at `corner`.
float blockVariance(Floats detail, uint corner);

float blockEntropy(Model model, float variance) {
    float entropy = 0;
    [[dont_unroll]] for (int k = 0; k < ORDER; k++) {
        precise float power = model.eigenvalues[k] * variance + neuralNoise;
        entropy = add(widen(entropy), add(floatFloatLog2(widen(power)), LOG2_TWO_PI_E)).high;
    }
    return entropy;
}

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    uint plane = gl_WorkGroupID.y, lane = gl_LocalInvocationIndex;
    Model model = planeModel(workspace, scratch, plane);
    for (uint entry = lane; entry < ENTRIES; entry += gl_WorkGroupSize.x) {
        rotation[entry] = model.rotation[entry];
        triangle[entry] = model.triangle[entry];
    }
    barrier();
    uint block = gl_GlobalInvocationID.x, across = workspace.blocks.x, count = across * workspace.blocks.y;
    if (block >= count || isSingular(model)) {
        return;
    }
    uint corner = (block / across * workspace.decimated.x + block % across) * BLOCK_SIDE;
    float variance = blockVariance(detailPlane(workspace, scratch, plane), corner);
    Statistics(scratch + statisticsOffset).at[plane * count + block] =
        BlockStatistics(variance, blockEntropy(model, variance));
}
