#version 460
// The low-pass band of one scale, which the next scale transforms.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const int DEPTH = 8;

#include "metrics/float_adm/wavelet.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level source;
    Level target;
    // The part that coarser scales depend on.
    ivec2 start;
    ivec2 end;
};

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 position = start + ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(position, end))) {
        storePair(job, target, position.x, position.y, transform(job, source, position).approximations);
    }
}
