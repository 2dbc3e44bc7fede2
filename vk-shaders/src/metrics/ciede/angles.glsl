// Trigonometry, of which Vulkan promises only about 11 bits. The includer includes wide.glsl.

const float PI = 3.14159265358979;
const Wide FULL_TURN = Wide(2 * PI, -1.748455600e-7);
const int BEARINGS_PER_HALF_TURN = 512;

// From -pi to pi: a direction in short floats, then its exact angle as a head and a tail.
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
    return narrow(add(Wide(angle, 0), Wide(sense * FULL_TURN.head, sense * FULL_TURN.tail)));
}

// From 0 to 2 pi, with libvmaf's two roundings: they are much of the difference between close hues.
float angleOf(vec2 v, Bearings bearings) {
    int nearest = int(roundEven(atan(v.y, v.x) * (BEARINGS_PER_HALF_TURN / PI)));
    vec4 bearing = bearings.at[clamp(nearest + BEARINGS_PER_HALF_TURN, 0, 2 * BEARINGS_PER_HALF_TURN)];
    Wide x = split(v.x), y = split(v.y);
    precise float across = (y.head * bearing.x - x.head * bearing.y) + (y.tail * bearing.x - x.tail * bearing.y);
    float tangent = across / dot(v, bearing.xy);
    precise float tail = bearing.w + (tangent - tangent * tangent * tangent * (1.0 / 3));
    float angle = narrow(Wide(bearing.z, tail));
    return angle < 0 ? addTurn(angle, 1) : angle;
}
