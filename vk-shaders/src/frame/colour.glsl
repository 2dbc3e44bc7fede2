// From a frame's samples to linear light.

// Mirrors `Colour` in the core's format/colour.rs.
struct Colour {
    vec3 origin;
    vec3 toSignal[3];
    float exponent;
    float offset;
    float knee;
    float slope;
    vec3 toBt709[3];
    uint curve;
};

vec3 applyRows(vec3 rows[3], vec3 column) {
    return vec3(dot(rows[0], column), dot(rows[1], column), dot(rows[2], column));
}

vec3 toSignals(Colour colour, vec3 samples) {
    return clamp(applyRows(colour.toSignal, samples - colour.origin), 0, 1);
}

// For SDR: RGB with BT.709's primaries, in which white is 1. Wider gamuts go below 0 and above 1.
vec3 linearRgb(Colour colour, vec3 samples) {
    const float ABOVE_ZERO = 1e-12;
    vec3 signal = toSignals(colour, samples);
    vec3 base = max(signal + colour.offset * (1 - signal), ABOVE_ZERO);
    vec3 light = mix(pow(base, vec3(colour.exponent)), signal * colour.slope, lessThanEqual(signal, vec3(colour.knee)));
    return applyRows(colour.toBt709, light);
}
