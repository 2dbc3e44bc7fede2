// JPEG XL's XYB colour space, with each channel moved to lie roughly between 0 and 1.

const vec3 CONE_RESPONSES[3] = {{0.30, 0.622, 0.078}, {0.23, 0.692, 0.078}, {0.24342269, 0.20476745, 0.55180986}};
const float CONE_BIAS = 0.0037930734;
const float CONE_BIAS_ROOT = 0.15595420;
const float X_GAIN = 14;
const vec3 XYB_OFFSETS = vec3(0.42, 0.01, 0.55);

vec3 cubeRoot(vec3 value) {
    const float ABOVE_ZERO = 1e-24;
    vec3 positive = max(value, ABOVE_ZERO), root = pow(positive, vec3(1.0 / 3));
    // A step of Newton's method, since X magnifies the error of pow.
    return root + (positive / (root * root) - root) * (1.0 / 3);
}

vec3 toXyb(vec3 rgb) {
    vec3 cones = cubeRoot(applyRows(CONE_RESPONSES, rgb) + CONE_BIAS) - CONE_BIAS_ROOT;
    float y = 0.5 * (cones.x + cones.y);
    return vec3(0.5 * X_GAIN * (cones.x - cones.y), y, cones.z - y) + XYB_OFFSETS;
}
