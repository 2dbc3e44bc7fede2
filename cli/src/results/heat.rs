//! The colours of a map of damage.

use vmafcompare::DamageMap;

/// From no damage to the most: red, green, blue and opacity.
const RAMP: [[f32; 4]; 4] = [
    [40.0, 0.0, 160.0, 0.0],
    [170.0, 0.0, 140.0, 110.0],
    [255.0, 70.0, 0.0, 180.0],
    [255.0, 255.0, 90.0, 230.0],
];

pub struct Heat {
    /// Each cell's, row by row.
    pub colours: Vec<[u8; 4]>,
    /// The damage that has the last colour.
    pub full_scale: f32,
    columns: usize,
    /// How many cells wide and high the picture is.
    pub extent: [f32; 2],
}

/// What is plain to see, for pictures of this depth.
fn usual_scale(metric: &str, depth: u32) -> f32 {
    match metric {
        // 25 dB.
        "psnr" => 4f32.powi(depth as i32) / 316.0,
        "ssim" | "float_ssim" => 0.3,
        "adm" => 2.0,
        "butteraugli" => 4.0,
        "cvvdp" => 5.0,
        "cambi" => 48.0,
        "ssimulacra2" => 40.0,
        _ => 1.0,
    }
}

impl Heat {
    /// The colours mean the same in every frame.
    pub fn on_usual_scale(map: &DamageMap, depth: u32) -> Self {
        Self::new(map, usual_scale(map.metric, depth))
    }

    /// The worst cell has the last colour, unless its damage is slight.
    pub fn on_own_scale(map: &DamageMap, depth: u32) -> Self {
        let least = usual_scale(map.metric, depth) / 10.0;
        Self::new(map, map.values.iter().copied().fold(least, f32::max))
    }

    fn new(map: &DamageMap, full_scale: f32) -> Self {
        let colour = |&damage: &f32| {
            let place = (damage / full_scale).clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
            let step = (place as usize).min(RAMP.len() - 2);
            let [from, to] = [RAMP[step], RAMP[step + 1]];
            std::array::from_fn(|part| {
                (from[part] + (to[part] - from[part]) * (place - step as f32)) as u8
            })
        };
        Self {
            colours: map.values.iter().map(colour).collect(),
            full_scale,
            columns: map.grid()[0] as usize,
            extent: map.picture.map(|side| side as f32 / map.cell as f32),
        }
    }

    /// The parts of a position run from 0 to under 1.
    pub fn at(&self, [x, y]: [f32; 2]) -> [u8; 4] {
        self.colours[(y * self.extent[1]) as usize * self.columns + (x * self.extent[0]) as usize]
    }
}
