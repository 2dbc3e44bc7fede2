// What the passes that blur have in common. The includer defines RADIUS.

const int DEPTH = 32;

#include "metrics/butteraugli/planes.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Scale scale;
    float weights[17];
};

vec2 loadForBlur(Address start, ivec2 at) {
    return loadOrZero(start, scale, at);
}

#include "metrics/glsl/tile_blur.glsl"

Pixel pixelOf(int plane, int number) {
    return pixelAt(planeOf(jobs.at[gl_WorkGroupID.z].scratch, scale, plane), scale, tileOrigin() + pixelInTile(number));
}

bool exists(int number) {
    return isWithin(scale.plane, tileOrigin() + pixelInTile(number));
}

// The weight of the taps that lie in the picture.
float coverage(int position, int size) {
    float total = 1;
    for (int offset = min(position, size - 1 - position) + 1; offset <= RADIUS; offset++) {
        total -= weights[offset] * (float(offset > position) + float(position + offset >= size));
    }
    return total;
}

// Blurs a plane at the invocation's pixels. Near an edge, the taps that are left count for more.
void blur(int plane, out vec2 blurred[PIXELS_EACH]) {
    blurDown(planeOf(jobs.at[gl_WorkGroupID.z].scratch, scale, plane));
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        ivec2 at = min(tileOrigin() + pixelInTile(number), sizeOf(scale.plane) - 1);
        blurred[number] = blurAcross(pixelInTile(number)) / (coverage(at.x, scale.plane.width) * coverage(at.y, scale.plane.height));
    }
}

float squaredDifference(vec2 sides) {
    return difference(sides) * difference(sides);
}

vec2 nearZero(vec2 values, float range) {
    return clamp(values, -range, range);
}

// How far the distorted value would have to move to lie between two shares of the reference's.
float shortfall(vec2 sides, float least, float most) {
    vec2 ends = sides.x * vec2(least, most);
    return clamp(sides.y, min(ends.x, ends.y), max(ends.x, ends.y)) - sides.y;
}

// A difference for distance.comp. Detail that is lost, or much stronger, counts twice over. It counts half in
// detail as strong as `norm`.
float lineDifference(vec2 sides, float weight, float norm, float gain) {
    const float LINE_LENGTH = 8.5;
    float damping = norm / (norm + 0.5 * (abs(sides.x) + abs(sides.y)));
    float both = sqrt(0.5) * difference(sides) + sqrt(0.33) * shortfall(sides, 0.55, 1.05);
    return gain * sqrt(weight) / LINE_LENGTH * damping * both;
}

const float SPARSE_LINE_GAIN = 0.611612573796;
const float DENSE_LINE_GAIN = 0.39905817637;
