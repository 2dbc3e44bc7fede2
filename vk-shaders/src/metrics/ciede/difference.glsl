// CIEDE2000 of two CIELAB colours. The includer includes glsl/float_float.glsl.
// Each colour's chroma and hue have libvmaf's very bits, because close colours differ by few of them.

#include "metrics/ciede/angles.glsl"

const float LIGHTNESS_TOLERANCE = 0.65;
const float HUE_TOLERANCE = 4;
// 25 to the 7th.
const FloatFloat CHROMA_KNEE = FloatFloat(6103515648.0, -23);
const float BLUE = radians(275.0);
const float BLUE_WIDTH = radians(25.0);
const float MAX_TILT = radians(60.0);

float seventhPower(float x) {
    float square = x * x;
    return square * square * square * x;
}

float chromaOf(vec2 colour) {
    FloatFloat square = looseSum(exactProduct(colour.x, colour.x), exactProduct(colour.y, colour.y));
    return square.high > 0 ? narrow(floatFloatRoot(square)) : 0;
}

// The factor on a*, which grows from 1 to 1.5 towards grey.
FloatFloat stretch(float chroma) {
    // Any less changes nothing, and its power would underflow.
    const float LEAST_CHROMA = 1e-3;
    float base = max(chroma, LEAST_CHROMA);
    FloatFloat square = exactProduct(base, base), cube = looseProduct(square, base);
    FloatFloat power = looseProduct(looseProduct(square, square), cube);
    FloatFloat vividness = floatFloatRoot(divide(power, looseSum(power, CHROMA_KNEE)));
    return looseSum(widen(1.5), FloatFloat(-0.5 * vividness.high, -0.5 * vividness.low));
}

float hueWeight(float angle) {
    const vec2 FIRST = vec2(cos(radians(30.0)), sin(radians(30.0)));
    const vec2 THIRD = vec2(cos(radians(-6.0)), sin(radians(-6.0)));
    const vec2 FOURTH = vec2(cos(radians(63.0)), sin(radians(63.0)));
    vec2 hue = direction(angle), twice = addAngles(hue, hue);
    return 1 - 0.17 * dot(hue, FIRST) + 0.24 * twice.x + 0.32 * dot(addAngles(twice, hue), THIRD)
        - 0.20 * dot(addAngles(twice, twice), FOURTH);
}

// What hue adds to the squared difference. Neither chroma is zero.
float hueTerms(vec2 hues, vec2 chromas, float chromaTerm) {
    precise float change = hues.y - hues.x;
    float hue = 0.5 * (hues.x + hues.y), chroma = 0.5 * (chromas.x + chromas.y);
    if (abs(change) >= PI) {
        change = addTurn(change, -sign(change));
        hue += PI;
    }
    float chord = 2 * sqrt(chromas.x * chromas.y) * sine(0.5 * change);
    float term = chord / (HUE_TOLERANCE * (1 + 0.015 * chroma * hueWeight(hue)));

    // Among the blues, the ellipses of equal difference are tilted.
    float fromBlue = (hue - BLUE) / BLUE_WIDTH, power = seventhPower(chroma);
    float rotation = -2 * sqrt(power / (power + CHROMA_KNEE.high)) * sine(MAX_TILT * exp(-fromBlue * fromBlue));
    return term * (term + rotation * chromaTerm);
}

float colourDifference(vec3 one, vec3 other, Bearings bearings) {
    float fromMiddle = 0.5 * (one.x + other.x) - 50, square = fromMiddle * fromMiddle;
    precise float lightnessChange = other.x - one.x;
    float lightnessTerm = lightnessChange / (LIGHTNESS_TOLERANCE * (1 + 0.015 * square * inversesqrt(20 + square)));

    precise float meanChroma = 0.5 * (chromaOf(one.yz) + chromaOf(other.yz));
    FloatFloat growth = stretch(meanChroma);
    vec2 from = vec2(narrow(looseProduct(growth, one.y)), one.z), to = vec2(narrow(looseProduct(growth, other.y)), other.z);
    vec2 chromas = vec2(chromaOf(from), chromaOf(to));
    precise float chromaChange = chromas.y - chromas.x;
    float chromaTerm = chromaChange / (1 + 0.045 * 0.5 * (chromas.x + chromas.y));

    float total = lightnessTerm * lightnessTerm + chromaTerm * chromaTerm;
    if (min(chromas.x, chromas.y) > 0) {
        total += hueTerms(vec2(angleOf(from, bearings), angleOf(to, bearings)), chromas, chromaTerm);
    }
    return sqrt(total);
}
