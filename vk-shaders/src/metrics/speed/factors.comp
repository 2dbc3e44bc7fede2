#version 460
// The QR factors of a plane's covariance. Each Householder reflection is applied as a whole matrix,
// because that is how the C rounds.

#include "metrics/speed/workspace.glsl"
#include "metrics/glsl/rounded.glsl"

// The covariance and the identity stand side by side and are reflected together.
const int COLUMNS = 2 * ORDER;
const int ROWS_PER_INVOCATION = 5;
const int INVOCATIONS = COLUMNS * ORDER / ROWS_PER_INVOCATION;

layout(local_size_x = INVOCATIONS) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Workspace workspace;
};

shared float augmented[ORDER][COLUMNS];
shared float reflector[ORDER];
shared uint smallPivots;

// The length of column `pivot` from the diagonal down, with `head` in place of its first entry.
float columnLength(int pivot, float head) {
    precise float squares = head * head;
    for (int row = pivot + 1; row < ORDER; row++) {
        squares += augmented[row][pivot] * augmented[row][pivot];
    }
    return root(squares);
}

void findReflector(int pivot, int row) {
    // The C takes the sign from the covariance's own diagonal, which is never negative.
    precise float head = augmented[pivot][pivot] + columnLength(pivot, augmented[pivot][pivot]);
    reflector[row] = row < pivot ? 0 : quotient(row == pivot ? head : augmented[row][pivot], columnLength(pivot, head));
}

// Unrolling is left to the driver: the copies that glslc makes for [[unroll]] lose `precise`.
void reflectRows(int pivot, int top, int column) {
    precise float totals[ROWS_PER_INVOCATION], scales[ROWS_PER_INVOCATION];
    for (int i = 0; i < ROWS_PER_INVOCATION; i++) {
        totals[i] = 0;
        scales[i] = -2 * reflector[top + i];
    }
    for (int k = pivot; k < ORDER; k++) {
        float direction = reflector[k], value = augmented[k][column];
        for (int i = 0; i < ROWS_PER_INVOCATION; i++) {
            totals[i] += (scales[i] * direction + float(top + i == k)) * value;
        }
    }
    barrier();
    for (int i = 0; i < ROWS_PER_INVOCATION; i++) {
        if (top + i >= pivot) {
            augmented[top + i][column] = totals[i];
        }
    }
}

void main() {
    Model model = planeModel(workspace, jobs.at[gl_WorkGroupID.z].scratch, gl_WorkGroupID.y);
    int lane = int(gl_LocalInvocationIndex);
    for (int entry = lane; entry < ENTRIES; entry += INVOCATIONS) {
        int row = entry / ORDER, column = entry % ORDER;
        augmented[row][column] = model.covariance[entry];
        augmented[row][ORDER + column] = float(row == column);
    }
    if (lane == 0) {
        smallPivots = 0;
    }
    barrier();
    [[dont_unroll]] for (int pivot = 0; pivot < ORDER - 1; pivot++) {
        if (lane < ORDER) {
            findReflector(pivot, lane);
        }
        barrier();
        reflectRows(pivot, lane / COLUMNS * ROWS_PER_INVOCATION, lane % COLUMNS);
        barrier();
    }
    // The left half is now triangular too, but rounded differently from this product.
    for (int entry = lane; entry < ENTRIES; entry += INVOCATIONS) {
        int row = entry / ORDER, column = entry % ORDER;
        precise float total = 0;
        for (int k = 0; k < ORDER; k++) {
            total += augmented[row][ORDER + k] * model.covariance[k * ORDER + column];
        }
        model.rotation[entry] = augmented[row][ORDER + column];
        model.triangle[entry] = total;
        if (row == column && abs(total) <= NEGLIGIBLE) {
            atomicAdd(smallPivots, 1);
        }
    }
    barrier();
    if (lane == 0) {
        model.hasSmallPivot = uint(smallPivots != 0);
    }
}
