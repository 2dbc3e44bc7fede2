#version 460
// One channel's sum, over its blocks, of the difference between the two pictures' weighted entropies.

#include "metrics/speed/workspace.glsl"
#include "metrics/glsl/float_float.glsl"

const int INVOCATIONS = 256;
const int SUM_BYTES = 8;

// The values of speed_weight_var_mode: whose variance weights each entropy. From the fourth on,
// the distorted entropy takes a blend, and only under BOTH_MEAN does the reference's too.
const uint OWN = 0, REFERENCE = 1, DISTORTED = 2, BOTH_MEAN = 3, MEAN = 4, MOSTLY_REFERENCE = 5, MOSTLY_DISTORTED = 6;

layout(local_size_x = INVOCATIONS) in;

// Mirrors `Weighting` in passes.rs.
struct Weighting {
    uint mode;
    // A block counts unless both of its entropies are lower.
    float visibleEntropy;
};

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Workspace workspace;
    Weighting weighting;
    uint statisticsOffset;
    uint sumsOffset;
};

shared float differences[INVOCATIONS];

// The C adds one to a blend in doubles but to a lone variance in floats, so under a blend even
// identical pictures differ a little.
FloatFloat onePlus(float variance) {
    precise float sum = 1 + variance;
    return widen(sum);
}

FloatFloat onePlusBlend(float reference, float distorted) {
    precise float mean = (reference + distorted) * 0.5;
    vec2 shares = weighting.mode == MOSTLY_DISTORTED ? vec2(0.25, 0.75) : vec2(0.75, 0.25);
    FloatFloat uneven = add(exactProduct(shares.x, reference), exactProduct(shares.y, distorted));
    return add(widen(1), weighting.mode < MOSTLY_REFERENCE ? widen(mean) : uneven);
}

float weigh(float entropy, FloatFloat onePlusVariance) {
    return multiply(widen(entropy), floatFloatLog2(onePlusVariance)).high;
}

float blockDifference(BlockStatistics reference, BlockStatistics distorted) {
    if (reference.entropy < weighting.visibleEntropy && distorted.entropy < weighting.visibleEntropy) {
        return 0;
    }
    uint mode = weighting.mode;
    FloatFloat blend = onePlusBlend(reference.variance, distorted.variance);
    FloatFloat ofReference = onePlus(reference.variance), ofDistorted = onePlus(distorted.variance);
    FloatFloat forReference = mode == BOTH_MEAN ? blend : mode == DISTORTED ? ofDistorted : ofReference;
    FloatFloat forDistorted = mode >= BOTH_MEAN ? blend : mode == REFERENCE ? ofReference : ofDistorted;
    precise float difference = weigh(reference.entropy, forReference) - weigh(distorted.entropy, forDistorted);
    return abs(difference);
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    uint channel = gl_WorkGroupID.y, lane = gl_LocalInvocationIndex;
    uint reference = 2 * channel, distorted = reference + 1, count = workspace.blocks.x * workspace.blocks.y;
    bool singular = isSingular(planeModel(workspace, job.scratch, reference))
        || isSingular(planeModel(workspace, job.scratch, distorted));
    Statistics statistics = Statistics(job.scratch + statisticsOffset);

    precise float total = 0;
    for (uint first = 0; first < count && !singular; first += INVOCATIONS) {
        uint block = first + lane;
        if (block < count) {
            differences[lane] =
                blockDifference(statistics.at[reference * count + block], statistics.at[distorted * count + block]);
        }
        barrier();
        // One float sum in the blocks' order, as in the C.
        if (lane == 0) {
            for (uint i = 0; i < min(INVOCATIONS, count - first); i++) {
                total += differences[i];
            }
        }
        barrier();
    }
    if (lane == 0) {
        Out64(job.sums + sumsOffset + channel * SUM_BYTES).value = uvec2(floatBitsToUint(total), singular);
    }
}
