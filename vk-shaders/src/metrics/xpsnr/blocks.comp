#version 460
// A workgroup sums one block: each plane's squared error, and the reference's activity in space and in time.

#extension GL_KHR_shader_subgroup_arithmetic : require

#include "metrics/glsl/job.glsl"

const int INVOCATIONS = 128;

layout(local_size_x = INVOCATIONS) in;
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int BLOCK = 64;
// The side of the squares that activity is measured on.
layout(constant_id = 2) const int CELL = 1;
layout(constant_id = 3) const int ORDER = 1;

#include "metrics/glsl/colour_planes.glsl"

const int BLOCK_SUMS = 5;
const int SPATIAL = 3;
const int TEMPORAL = 4;
const int LIMB_BITS = 22;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane luma;
    ChromaPlanes chroma;
    uint sumsOffset;
};

shared uint lowTotals[BLOCK_SUMS];
shared uint highTotals[BLOCK_SUMS];

// Beyond an edge of the plane, the nearest quad or row.
ivec4 quadAt(Address start, Plane plane, ivec2 at) {
    return loadQuad(start + (clamp(at.y, 0, plane.height - 1) * plane.stride + quadOffset(plane, at.x)));
}

ivec4 within(ivec4 values, int x, int first, int end) {
    ivec4 columns = x + ivec4(0, 1, 2, 3);
    return mix(ivec4(0), values, equal(clamp(columns, first, end - 1), columns));
}

uint totalSize(ivec4 values) {
    ivec4 sizes = abs(values);
    return uint(sizes.x + sizes.y + sizes.z + sizes.w);
}

// Chroma's blocks may start halfway through a quad.
uint64_t squaredError(Job job, uint offset, Plane plane, ivec2 size) {
    ivec2 first = ivec2(gl_WorkGroupID.xy) * size, end = min(first + size, sizeOf(plane));
    int quads = (size.x + 3) / 4;
    uint64_t total = 0;
    for (int index = int(gl_LocalInvocationIndex); index < quads * (end.y - first.y); index += INVOCATIONS) {
        ivec2 at = ivec2(first.x & ~3, first.y) + ivec2(4 * (index % quads), index / quads);
        ivec4 errors = quadAt(job.reference + offset, plane, at) - quadAt(job.distorted + offset, plane, at);
        uvec4 sizes = uvec4(abs(within(errors, at.x, first.x, end.x))), squares = sizes * sizes;
        if (DEPTH == 8) {
            total += squares.x + squares.y + squares.z + squares.w;
        } else {
            total += uint64_t(squares.x) + squares.y + squares.z + squares.w;
        }
    }
    return total;
}

// The change since the last frame, or the change of that. Frames before the first are zeros.
ivec4 change(Job job, ivec2 at) {
    ivec4 total = quadAt(job.reference, luma, at);
    if (job.earlierPairCount > 0) {
        total -= ORDER * quadAt(EarlierPairs(job.earlierPairs).at[0].reference, luma, at);
    }
    if (ORDER == 2 && job.earlierPairCount > 1) {
        total += quadAt(EarlierPairs(job.earlierPairs).at[1].reference, luma, at);
    }
    return within(total, at.x, 0, luma.width);
}

// Of four pixels: the spatial activity, and the temporal one.
uvec2 fineActivity(Job job, ivec2 at) {
    ivec4 filtered = ivec4(0);
    [[unroll]] for (int row = -1; row <= 1; row++) {
        ivec4 middle = quadAt(job.reference, luma, at + ivec2(0, row));
        int left = quadAt(job.reference, luma, at + ivec2(-4, row)).w;
        int right = quadAt(job.reference, luma, at + ivec2(4, row)).x;
        ivec4 beside = ivec4(left, middle.xyz) + ivec4(middle.yzw, right);
        filtered += row == 0 ? 12 * middle - 2 * beside : -2 * middle - beside;
    }
    bool isInner = at.y > 0 && at.y < luma.height - 1;
    return uvec2(isInner ? totalSize(within(filtered, at.x, 1, luma.width - 1)) : 0, totalSize(change(job, at)));
}

// Of two squares of four pixels. The filter has 6×6 taps, which are symmetric.
uvec2 coarseActivity(Job job, ivec2 at) {
    // By rows from the middle outwards, the weights of the columns from the middle outwards.
    const ivec3 WEIGHTS[3] = {{12, -3, -1}, {-3, -2, -1}, {-1, -1, 0}};
    ivec2 filtered = ivec2(0);
    [[unroll]] for (int row = -2; row <= 3; row++) {
        ivec4 left = quadAt(job.reference, luma, at + ivec2(-4, row));
        ivec4 middle = within(quadAt(job.reference, luma, at + ivec2(0, row)), at.x, 0, luma.width);
        ivec4 right = within(quadAt(job.reference, luma, at + ivec2(4, row)), at.x + 4, 0, luma.width);
        ivec3 weights = at.y + row < luma.height ? WEIGHTS[row > 0 ? row - 1 : -row] : ivec3(0);
        filtered += weights.x * (middle.xz + middle.yw)
            + weights.y * (ivec2(left.w, middle.y) + ivec2(middle.z, right.x))
            + weights.z * (ivec2(left.z, middle.x) + ivec2(middle.w, right.y));
    }
    bool isInner = at.y > 0 && at.y < luma.height - 2;
    ivec4 spatial = within(ivec4(filtered.x, 0, filtered.y, 0), at.x, 2, luma.width - 2);
    ivec4 changes = change(job, at) + (at.y + 1 < luma.height ? change(job, at + ivec2(0, 1)) : ivec4(0));
    return uvec2(isInner ? totalSize(spatial) : 0, totalSize(ivec4(changes.xz + changes.yw, 0, 0)));
}

void addToTotal(int index, uint64_t value) {
    uint low = subgroupAdd(uint(value) & ((1 << LIMB_BITS) - 1)), high = subgroupAdd(uint(value >> LIMB_BITS));
    if (subgroupElect()) {
        atomicAdd(lowTotals[index], low);
        atomicAdd(highTotals[index], high);
    }
}

void main() {
    uint self = gl_LocalInvocationIndex;
    if (self < BLOCK_SUMS) {
        lowTotals[self] = 0;
        highTotals[self] = 0;
    }
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    addToTotal(0, squaredError(job, 0, luma, ivec2(BLOCK)));
    if (chroma.plane.width > 0) {
        addToTotal(1, squaredError(job, chroma.offsets[0], chroma.plane, ivec2(BLOCK) >> chroma.subsampling));
        addToTotal(2, squaredError(job, chroma.offsets[1], chroma.plane, ivec2(BLOCK) >> chroma.subsampling));
    }
    const int QUADS = BLOCK / 4;
    uint64_t spatial = 0, temporal = 0;
    for (int index = int(self); index < QUADS * BLOCK / CELL; index += INVOCATIONS) {
        ivec2 at = ivec2(gl_WorkGroupID.xy) * BLOCK + ivec2(4 * (index % QUADS), CELL * (index / QUADS));
        if (isWithin(luma, at)) {
            uvec2 activity = CELL == 1 ? fineActivity(job, at) : coarseActivity(job, at);
            spatial += activity.x;
            temporal += activity.y;
        }
    }
    addToTotal(SPATIAL, spatial);
    addToTotal(TEMPORAL, temporal);
    barrier();
    if (self < BLOCK_SUMS) {
        uint block = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
        uint64_t total = (uint64_t(highTotals[self]) << LIMB_BITS) + lowTotals[self];
        Out64(job.sums + (sumsOffset + 8 * (block * BLOCK_SUMS + self))).value = unpackUint2x32(total);
    }
}
