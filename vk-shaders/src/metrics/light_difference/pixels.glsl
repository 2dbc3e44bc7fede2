// Sums a term of each pixel's light. The includer then defines `term`, and calls `sumTerms`.

#include "metrics/glsl/job.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int DEPTH = 8;

const int ROWS_EACH = 8;
const int SUM_COUNT = 3;

#include "metrics/glsl/colour_planes.glsl"
#include "metrics/glsl/light.glsl"
#include "metrics/glsl/sums.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane luma;
    ChromaPlanes chroma;
    uint sumsOffset;
    vec3 toCones[3];
    vec3 toItp[3];
};

// Of BT.709's RGB in cd/m².
float term(vec3 reference, vec3 distorted);

// The sum counts in parts of `one`.
void sumTerms(float one) {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    float total = 0;
    for (int row = 0; row < ROWS_EACH; row++) {
        ivec2 at = ivec2(gl_GlobalInvocationID.x, gl_GlobalInvocationID.y * ROWS_EACH + row);
        if (isWithin(luma, at)) {
            vec3 reference = loadPixel(job.colourFrames[0], job.colours[0], luma, chroma, at);
            vec3 distorted = loadPixel(job.colourFrames[1], job.colours[1], luma, chroma, at);
            total += term(absoluteRgb(job.colours[0], reference, SDR_WHITE), absoluteRgb(job.colours[1], distorted, SDR_WHITE));
        }
    }
    addLimbs(0, toLimbs(total * one));
    publishSums(job.sums + sumsOffset);
}
