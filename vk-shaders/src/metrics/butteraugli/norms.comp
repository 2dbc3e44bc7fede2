#version 460
// Sums the distances and their third, sixth and twelfth powers. As shares of the greatest, they all fit fixed point.

#define MAP_CONSTANTS 0

const int SUM_COUNT = 12;

#include "metrics/butteraugli/pool.glsl"
#include "metrics/glsl/map.glsl"
#include "metrics/glsl/sums.glsl"

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    float greatest = max(uintBitsToFloat(In32(job.sums + greatestOffset).value), DARKEST);
    vec4 totals = vec4(0);
    for (int row = 0; row < ROWS_EACH; row++) {
        float found = distanceAt(job, positionOf(row));
        float share = found / greatest, cube = share * share * share, sixth = cube * cube;
        totals += vec4(share, cube, sixth, sixth * sixth);
        if (HAS_MAP && found > 0) {
            addToMap(job, positionOf(row), 0, toMapUnits(found));
        }
    }
    for (int power = 0; power < 4; power++) {
        addLimbs(3 * power, toLimbs(totals[power] * exp2(56)));
    }
    publishSums(job.sums + sumsOffset);
}
