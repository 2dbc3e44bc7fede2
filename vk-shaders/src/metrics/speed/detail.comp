#version 460
// Takes the local mean from each sample of a decimated plane.

#include "metrics/speed/workspace.glsl"

// Only for `mirror`.
const int DEPTH = 8;
#include "metrics/glsl/plane.glsl"

layout(local_size_x_id = 0) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Floats weights;
    int filterWidth;
    Workspace workspace;
};

void main() {
    ivec2 size = workspace.decimated;
    int position = int(gl_GlobalInvocationID.x);
    if (position >= size.x * size.y) {
        return;
    }
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    Floats samples = decimatedPlane(workspace, scratch, gl_WorkGroupID.y);
    ivec2 corner = ivec2(position % size.x, position / size.x) - filterWidth / 2;
    precise float mean = 0;
    for (int i = 0; i < filterWidth; i++) {
        int x = mirror(corner.x + i, size.x);
        precise float column = 0;
        for (int j = 0; j < filterWidth; j++) {
            column += weights.at[j] * samples.at[mirror(corner.y + j, size.y) * size.x + x];
        }
        mean += weights.at[i] * column;
    }
    precise float detail = samples.at[position] - mean;
    detailPlane(workspace, scratch, gl_WorkGroupID.y).at[position] = detail;
}
