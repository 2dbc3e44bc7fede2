// What SpEED's passes hand on in scratch. Planes are numbered U reference, U distorted, V reference, V distorted.

#include "metrics/glsl/job.glsl"

const int BLOCK_SIDE = 5;
// The samples of a block, and so the rows and the columns of each matrix.
const int ORDER = BLOCK_SIDE * BLOCK_SIDE;
const int ENTRIES = ORDER * ORDER;
const int FLOAT_BYTES = 4;
// libvmaf's bound on eigenvalues and pivots, and on what is relatively too small to matter.
const float NEGLIGIBLE = 1e-6;

// Mirrors `Workspace` in passes.rs.
struct Workspace {
    ivec2 decimated;
    // Whole blocks only: the rest of the plane is not scored.
    ivec2 blocks;
    uint decimatedOffset;
    uint detailOffset;
    uint modelsOffset;
};

layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Floats { float at[]; };

// The Gaussian model of one plane's blocks. `rotation` times `covariance` is `triangle`.
// Each array has a spare entry: glslc gives a shared array of the same length this one's stride, which is invalid.
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Model {
    float covariance[ENTRIES + 1];
    float rotation[ENTRIES + 1];
    float triangle[ENTRIES + 1];
    float eigenvalues[ORDER + 1];
    uint hasSmallEigenvalue;
    uint hasSmallPivot;
};
const int MODEL_BYTES = (3 * (ENTRIES + 1) + (ORDER + 1) + 2) * FLOAT_BYTES;

struct BlockStatistics {
    float variance;
    float entropy;
};

// The blocks of each plane in turn. Those of a singular plane are not written.
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Statistics { BlockStatistics at[]; };

Floats decimatedPlane(Workspace workspace, Address scratch, uint plane) {
    uint planeBytes = workspace.decimated.x * workspace.decimated.y * FLOAT_BYTES;
    return Floats(scratch + workspace.decimatedOffset + plane * planeBytes);
}

Floats detailPlane(Workspace workspace, Address scratch, uint plane) {
    uint planeBytes = workspace.decimated.x * workspace.decimated.y * FLOAT_BYTES;
    return Floats(scratch + workspace.detailOffset + plane * planeBytes);
}

Model planeModel(Workspace workspace, Address scratch, uint plane) {
    return Model(scratch + workspace.modelsOffset + plane * MODEL_BYTES);
}

// How far a block's sample lies from the block's first one.
int sampleOffset(Workspace workspace, int index) {
    return index / BLOCK_SIDE * workspace.decimated.x + index % BLOCK_SIDE;
}

bool isSingular(Model model) {
    return (model.hasSmallEigenvalue | model.hasSmallPivot) != 0;
}
