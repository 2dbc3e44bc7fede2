#version 460
// Each block's variance, as a multiple of the plane's covariance, and its entropy given that variance.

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
// A column for each invocation: private arrays with a varying index would spill to device memory.
shared float samples[ORDER][gl_WorkGroupSize.x], solution[ORDER][gl_WorkGroupSize.x];

// y' K^-1 y / ORDER, for the block y and the covariance K.
float blockVariance(uint lane) {
    [[dont_unroll]] for (int row = ORDER - 1; row >= 0; row--) {
        precise float rest = 0;
        for (int k = 0; k < ORDER; k++) {
            rest += rotation[row * ORDER + k] * samples[k][lane];
        }
        for (int k = row + 1; k < ORDER; k++) {
            rest -= triangle[row * ORDER + k] * solution[k][lane];
        }
        solution[row][lane] = quotient(rest, triangle[row * ORDER + row]);
    }
    precise float variance = 0;
    [[dont_unroll]] for (int k = 0; k < ORDER; k++) {
        precise float product = solution[k][lane] * samples[k][lane];
        variance += quotient(product, ORDER);
    }
    return variance;
}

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
    Floats detail = detailPlane(workspace, scratch, plane);
    uint corner = (block / across * workspace.decimated.x + block % across) * BLOCK_SIDE;
    for (int k = 0; k < ORDER; k++) {
        samples[k][lane] = detail.at[corner + sampleOffset(workspace, k)];
    }
    float variance = blockVariance(lane);
    Statistics(scratch + statisticsOffset).at[plane * count + block] =
        BlockStatistics(variance, blockEntropy(model, variance));
}
