// CIEDE2000 of two CIELAB colours. Hues are unit vectors, not angles, because Vulkan promises only
// about 11 bits of its trigonometric functions. The includer includes wide.glsl.

const float LIGHTNESS_TOLERANCE = 0.65;
const float HUE_TOLERANCE = 4;
// 25 to the 7th.
const float CHROMA_KNEE = 6103515625.0;
const float BLUE = radians(275.0);
const float BLUE_WIDTH = radians(25.0);
const float LARGEST_TILT = radians(60.0);
// The cosine of the angle from blue beyond which the tilt is below 1e-7.
const float FAR_FROM_BLUE = -0.3;

vec2 addAngles(vec2 u, vec2 v) {
    return vec2(u.x * v.x - u.y * v.y, u.x * v.y + u.y * v.x);
}

float seventhPower(float x) {
    float square = x * x;
    return square * square * square * x;
}

// How much a* grows near grey. This form keeps its digits where it nears zero.
float stretch(float chroma) {
    float power = seventhPower(chroma), scale = 1 / (power + CHROMA_KNEE);
    return 0.5 * CHROMA_KNEE * scale / (1 + sqrt(power * scale));
}

float hueWeight(vec2 hue) {
    const vec2 FIRST = vec2(cos(radians(30.0)), sin(radians(30.0)));
    const vec2 THIRD = vec2(cos(radians(-6.0)), sin(radians(-6.0)));
    const vec2 FOURTH = vec2(cos(radians(63.0)), sin(radians(63.0)));
    vec2 twice = addAngles(hue, hue);
    return 1 - 0.17 * dot(hue, FIRST) + 0.24 * twice.x + 0.32 * dot(addAngles(twice, hue), THIRD)
        - 0.20 * dot(addAngles(twice, twice), FOURTH);
}

// The sine of the angle by which the tolerance ellipses turn among the blues.
float blueTilt(vec2 hue) {
    const vec2 BACK = vec2(cos(BLUE), -sin(BLUE));
    vec2 fromBlue = addAngles(hue, BACK);
    if (fromBlue.x < FAR_FROM_BLUE) {
        return 0;
    }
    // The series of the arctangent is short at a quarter of the angle.
    vec2 halved = normalize(fromBlue + vec2(1, 0));
    float tangent = halved.y / (1 + halved.x), t = tangent * tangent;
    float widths = 4 / BLUE_WIDTH * tangent * (1 - t * (1.0 / 3 - t * (1.0 / 5 - t * (1.0 / 7 - t * (1.0 / 9)))));
    float tilt = LARGEST_TILT * exp(-widths * widths), s = tilt * tilt;
    return tilt * (1 - s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * (1.0 / 362880)))));
}

// What hue adds to the squared difference. Neither chroma is zero.
float hueTerms(vec2 one, vec2 other, vec2 chromas, float chromaTerm) {
    precise vec2 change = other - one;
    float across = one.x * change.y - one.y * change.x, along = dot(one, other);
    float product = chromas.x * chromas.y, meanChroma = 0.5 * (chromas.x + chromas.y);
    vec2 from = one / chromas.x, to = other / chromas.y;

    // Each form cancels where the other is exact.
    float turn = across < 0 ? -1 : 1;
    float chord = along > 0 ? across * sqrt(2 / (product + along)) : turn * sqrt(2 * (product - along));
    vec2 hue = normalize(along > 0 ? from + to : turn * vec2(to.y - from.y, from.x - to.x));

    float term = chord / (HUE_TOLERANCE * (1 + 0.015 * meanChroma * hueWeight(hue)));
    // A mean just past red lies near blue's tail only if it is counted from 360 degrees, not from 0.
    bool fromZero = min(one.y, other.y) >= 0 && hue.x > 0;
    float power = seventhPower(meanChroma);
    float rotation = fromZero ? 0 : -2 * sqrt(power / (power + CHROMA_KNEE)) * blueTilt(hue);
    return term * (term + rotation * chromaTerm);
}

float colourDifference(vec3 one, vec3 other) {
    float fromMiddle = 0.5 * (one.x + other.x) - 50, square = fromMiddle * fromMiddle;
    precise float lightnessChange = other.x - one.x;
    float lightnessTerm = lightnessChange / (LIGHTNESS_TOLERANCE * (1 + 0.015 * square * inversesqrt(20 + square)));

    float growth = stretch(0.5 * (length(one.yz) + length(other.yz)));
    precise vec2 a = vec2(one.y, other.y) + vec2(one.y, other.y) * growth;
    vec2 from = vec2(a.x, one.z), to = vec2(a.y, other.z);
    vec2 chromas = vec2(roundedLength(from), roundedLength(to));
    precise float chromaChange = chromas.y - chromas.x;
    float chromaTerm = chromaChange / (1 + 0.045 * 0.5 * (chromas.x + chromas.y));

    float total = lightnessTerm * lightnessTerm + chromaTerm * chromaTerm;
    if (min(chromas.x, chromas.y) > 0) {
        total += hueTerms(from, to, chromas, chromaTerm);
    }
    return sqrt(total);
}
