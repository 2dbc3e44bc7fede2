// One sample of a scaled plane, rounded as zimg's two passes round it. The includer defines `loadSource`.

// Mirrors `LevelChange` in the core's format/ictcp/resize.rs.
struct LevelChange {
    float scale;
    float offset;
};

// Mirrors `Resize` in ictcp.rs.
struct Resize {
    Address columnTaps;
    Address rowTaps;
    uint offset;
    uint stride;
    LevelChange levels;
    int width;
    int height;
};

// The part that kernels are compiled for.
struct Method {
    ivec2 tapCounts;
    bool isAcrossFirst;
    // If it filters whole samples, their greatest. Otherwise 0.
    int peak;
};

// For each target sample, its first source sample and then the weights' bits.
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Taps { int at[]; };

// What is filtered: a whole sample, or a float.
float loadSource(Resize resize, Method method, ivec2 at);

// Whole samples have one sum. In floats, even and odd taps have one each.
struct Total {
    int whole;
    float next;
    float other;
};

void addTap(inout Total total, Method method, float weight, float value) {
    if (method.peak > 0) {
        total.whole += int(weight) * int(value);
    } else {
        precise float sum = fma(weight, value, total.next);
        total = Total(0, total.other, sum);
    }
}

float resultOf(Total total, Method method) {
    const int WEIGHT_BITS = 14;
    precise float sum = total.next + total.other;
    return method.peak > 0 ? float(clamp((total.whole + (1 << WEIGHT_BITS - 1)) >> WEIGHT_BITS, 0, method.peak)) : sum;
}

float resized(Resize resize, Method method, ivec2 at) {
    Taps columns = Taps(resize.columnTaps + 4 * at.x * (method.tapCounts.x + 1));
    Taps rows = Taps(resize.rowTaps + 4 * at.y * (method.tapCounts.y + 1));
    ivec2 first = ivec2(columns.at[0], rows.at[0]);
    if (method.tapCounts == ivec2(1)) {
        return loadSource(resize, method, first);
    }
    Taps innerTaps = method.isAcrossFirst ? columns : rows, outerTaps = method.isAcrossFirst ? rows : columns;
    ivec2 counts = method.isAcrossFirst ? method.tapCounts : method.tapCounts.yx;
    Total second = Total(0, 0, 0);
    for (int outer = 0; outer < counts.y; outer++) {
        Total line = Total(0, 0, 0);
        for (int inner = 0; inner < counts.x; inner++) {
            ivec2 offset = method.isAcrossFirst ? ivec2(inner, outer) : ivec2(outer, inner);
            addTap(line, method, intBitsToFloat(innerTaps.at[1 + inner]), loadSource(resize, method, first + offset));
        }
        addTap(second, method, intBitsToFloat(outerTaps.at[1 + outer]), resultOf(line, method));
    }
    return resultOf(second, method);
}

float atLevels(LevelChange levels, float value) {
    precise float result = fma(value, levels.scale, levels.offset);
    return result;
}
