#version 460
// The eigenvalues of a plane's covariance. The workgroup makes the matrix tridiagonal by Householder
// reflections, and one invocation finishes with implicitly shifted QR sweeps (Golub and Van Loan, 8.3).

#include "metrics/speed/workspace.glsl"
#include "metrics/glsl/rounded.glsl"

const int INVOCATIONS = 128;
const int MAX_SWEEPS = 500;
const float VANISHING = NEGLIGIBLE * NEGLIGIBLE;

layout(local_size_x = INVOCATIONS) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Workspace workspace;
};

shared float matrix[ORDER][ORDER];
shared float reflector[ORDER], image[ORDER];
// couplings[i] lies between diagonal[i] and diagonal[i + 1]. The last is zero.
shared float diagonal[ORDER], couplings[ORDER];

float hypotenuse(float a, float b) {
    precise float squares = a * a + b * b;
    return root(squares);
}

// Clears a column below its coupling, which it returns, and updates the rest of the matrix to match.
float reflectColumn(int column, int lane) {
    int top = column + 1;
    precise float squares = 0;
    for (int row = top + 1; row < ORDER; row++) {
        squares += matrix[row][column] * matrix[row][column];
    }
    float head = matrix[top][column];
    if (squares == 0) {
        return head;
    }
    float size = hypotenuse(head, root(squares));
    precise float coupling = head >= 0 ? -size : size, gap = head - coupling;
    float strength = quotient(-gap, coupling);

    bool hasRow = lane >= top && lane < ORDER;
    if (hasRow) {
        reflector[lane] = lane == top ? 1 : quotient(matrix[lane][column], gap);
    }
    barrier();
    if (hasRow) {
        precise float total = 0;
        for (int i = top; i < ORDER; i++) {
            total += strength * matrix[lane][i] * reflector[i];
        }
        image[lane] = total;
    }
    barrier();
    precise float overlap = 0;
    for (int i = top; i < ORDER; i++) {
        overlap += image[i] * reflector[i];
    }
    precise float share = -0.5 * strength * overlap;
    for (int entry = top * ORDER + lane; entry < ENTRIES; entry += INVOCATIONS) {
        int i = entry / ORDER, j = entry % ORDER;
        if (j >= top) {
            precise float down = image[i] + share * reflector[i], across = image[j] + share * reflector[j];
            precise float updated = matrix[i][j] - (down * reflector[j] + reflector[i] * across);
            matrix[i][j] = updated;
        }
    }
    barrier();
    return coupling;
}

// Bit `index` if that coupling is too weak to matter.
uint splitBit(int index, float coupling, float before, float after) {
    precise float bound = NEGLIGIBLE * (abs(before) + abs(after));
    return uint(abs(coupling) < bound || coupling == 0) << index;
}

// The eigenvalue of the last 2x2 block that is nearer to its last entry.
float wilkinsonShift(int last) {
    float corner = diagonal[last], coupling = couplings[last - 1];
    precise float halfGap = (diagonal[last - 1] - corner) * 0.5;
    precise float reach = abs(halfGap) + hypotenuse(halfGap, coupling);
    precise float distance = halfGap == 0 ? abs(coupling) : coupling * quotient(coupling, reach);
    precise float shift = halfGap >= 0 ? corner - distance : corner + distance;
    return shift;
}

// The cosine and sine that turn (kept, cleared) onto the first axis.
vec2 givensRotation(float kept, float cleared) {
    bool steep = abs(cleared) > abs(kept);
    float slope = quotient(steep ? -kept : -cleared, steep ? cleared : kept);
    precise float secantSquared = 1 + slope * slope;
    precise float larger = reciprocalRoot(secantSquared), smaller = larger * slope;
    return cleared == 0 ? vec2(1, 0) : steep ? vec2(smaller, larger) : vec2(larger, smaller);
}

// Chases the bulge from `first` down to `last`. Returns the bits of the couplings that have become negligible.
uint sweep(int first, int last) {
    precise float upper = diagonal[first], coupling = couplings[first], shift = wilkinsonShift(last);
    precise float kept = NEGLIGIBLE * abs(shift) > abs(upper) + abs(coupling) ? upper : upper - shift;
    precise float bulge = coupling, finished = 0;
    uint splits = 0;
    for (int i = first; i < last; i++) {
        float lower = diagonal[i + 1], nextCoupling = couplings[i + 1];
        vec2 rotation = givensRotation(kept, bulge);
        float c = rotation.x, s = rotation.y;
        precise float left = s * upper + c * coupling, right = s * coupling + c * lower;
        precise float turned = c * (c * upper - s * coupling) + s * (s * lower - c * coupling);
        precise float above = c * kept - s * bulge;
        diagonal[i] = turned;
        if (i > first) {
            couplings[i - 1] = above;
            splits |= splitBit(i - 1, above, finished, turned);
        }
        finished = turned;
        kept = c * left - s * right;
        upper = s * left + c * right;
        bulge = -s * nextCoupling;
        coupling = c * nextCoupling;
    }
    diagonal[last] = upper;
    couplings[last - 1] = kept;
    return splits | splitBit(last - 1, kept, finished, upper);
}

// False if it gave up on a matrix that is plainly singular.
bool diagonalise() {
    const uint ALL_COUPLINGS = (1u << (ORDER - 1)) - 1;
    uint splits = 0;
    [[dont_unroll]] for (int i = 0; i < ORDER - 1; i++) {
        splits |= splitBit(i, couplings[i], diagonal[i], diagonal[i + 1]);
    }
    for (int sweeps = 0; sweeps < MAX_SWEEPS && splits != ALL_COUPLINGS; sweeps++) {
        // The lowest run of rows that are still coupled.
        int last = findMSB(ALL_COUPLINGS & ~splits) + 1;
        int first = findMSB(splits & ((1u << (last - 1)) - 1)) + 1;
        // Such a row would underflow, perhaps into NaNs, and use up every sweep.
        if (!(abs(diagonal[last]) + abs(couplings[last - 1]) > VANISHING)) {
            return false;
        }
        splits |= sweep(first, last);
    }
    return true;
}

void main() {
    Model model = planeModel(workspace, jobs.at[gl_WorkGroupID.z].scratch, gl_WorkGroupID.y);
    int lane = int(gl_LocalInvocationIndex);
    for (int entry = lane; entry < ENTRIES; entry += INVOCATIONS) {
        matrix[entry / ORDER][entry % ORDER] = model.covariance[entry];
    }
    barrier();
    [[dont_unroll]] for (int column = 0; column < ORDER - 1; column++) {
        float coupling = reflectColumn(column, lane);
        if (lane == 0) {
            couplings[column] = coupling;
        }
    }
    if (lane < ORDER) {
        diagonal[lane] = matrix[lane][lane];
    }
    barrier();
    if (lane == 0) {
        couplings[ORDER - 1] = 0;
        bool regular = diagonalise();
        [[dont_unroll]] for (int i = 0; i < ORDER; i++) {
            model.eigenvalues[i] = diagonal[i];
            regular = regular && diagonal[i] > NEGLIGIBLE;
        }
        model.hasSmallEigenvalue = uint(!regular);
    }
}
