// Trigonometry, of which Vulkan promises only about 11 bits. The includer includes glsl/float_float.glsl.

const float PI = 3.14159265358979;
const FloatFloat FULL_TURN = FloatFloat(2 * PI, -1.748455600e-7);
const int BEARINGS_PER_HALF_TURN = 512;

// From -pi to pi: a direction, and then its angle as a FloatFloat.
layout(buffer_reference, buffer_reference_align = 16) readonly buffer Bearings { vec4 at[]; };

// For angles up to a quarter turn either way.
float sine(float x) {
    float s = x * x;
    return x - x * s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * (1.0 / 362880 - s * (1.0 / 39916800)))));
}

vec2 direction(float angle) {
    float halfTurns = roundEven(angle / PI), rest = angle - halfTurns * PI;
    return vec2(sine(PI / 2 - abs(rest)), sine(rest)) * ((int(halfTurns) & 1) == 0 ? 1 : -1);
}

vec2 addAngles(vec2 u, vec2 v) {
    return vec2(u.x * v.x - u.y * v.y, u.x * v.y + u.y * v.x);
}

float addTurn(float angle, float sense) {
    return narrow(looseSum(widen(angle), FloatFloat(sense * FULL_TURN.high, sense * FULL_TURN.low)));
}

// From 0 to 2 pi, with libvmaf's two roundings: they are much of the difference between close hues.
float angleOf(vec2 v, Bearings bearings) {
    int nearest = int(roundEven(atan(v.y, v.x) * (BEARINGS_PER_HALF_TURN / PI)));
    vec4 bearing = bearings.at[clamp(nearest + BEARINGS_PER_HALF_TURN, 0, 2 * BEARINGS_PER_HALF_TURN)];
    FloatFloat across = add(exactProduct(v.y, bearing.x), exactProduct(-v.x, bearing.y));
    FloatFloat tangent = divide(across, looseSum(exactProduct(v.x, bearing.x), exactProduct(v.y, bearing.y)));
    float square = tangent.high * tangent.high;
    FloatFloat turn = FloatFloat(tangent.high, tangent.low - tangent.high * square * (1.0 / 3 - square * (1.0 / 5)));
    float angle = narrow(looseSum(FloatFloat(bearing.z, bearing.w), turn));
    return angle < 0 ? addTurn(angle, 1) : angle;
}
