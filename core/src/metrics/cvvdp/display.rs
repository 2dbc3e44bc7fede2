//! The displays that ColorVideoVDP defines: how large a pixel looks, and how bright it is.

use std::f64::consts::PI;

const METRES_PER_INCH: f64 = 0.0254;
/// The share of the room's light that a screen reflects.
const REFLECTIVITY: f64 = 0.005;

#[derive(Clone, Copy)]
pub(super) struct Display {
    name: &'static str,
    viewing: Viewing,
    /// In cd/m², as is `black`.
    pub peak: f64,
    pub black: f64,
    /// The room's light, in lux.
    ambient: f64,
}

#[derive(Clone, Copy)]
struct Viewing {
    resolution: [u32; 2],
    diagonal: Diagonal,
}

#[derive(Clone, Copy)]
enum Diagonal {
    /// Its length over the viewer's distance.
    Ratio(f64),
    Degrees(f64),
}

#[rustfmt::skip]
pub(super) const DISPLAYS: [Display; 21] = [
    Display::new("standard_4k", Viewing::by_size([3840, 2160], 30.0, 0.7472), 200.0, 0.2, 250.0),
    Display::new("standard_hdr_pq", Viewing::by_size([3840, 2160], 30.0, 0.7472), 1500.0, 0.0015, 10.0),
    Display::new("standard_hdr_hlg", Viewing::by_size([3840, 2160], 30.0, 0.7472), 1500.0, 0.0015, 10.0),
    Display::new("standard_fhd", Viewing::by_size([1920, 1080], 24.0, 0.6), 200.0, 0.2, 250.0),
    Display::new("standard_hmd", Viewing::by_field([1440, 1600], 110.0), 100.0, 0.1, 0.0),
    Display::new("standard_phone", Viewing::by_size([2400, 1080], 6.0, 0.4), 500.0, 0.05, 250.0),
    Display::new("sdr_4k_30", Viewing::by_size([3840, 2160], 30.0, 0.6), 100.0, 0.1, 250.0),
    Display::new("sdr_fhd_24", Viewing::by_size([1920, 1080], 24.0, 0.6), 100.0, 0.1, 250.0),
    Display::new("htc_vive_pro", Viewing::by_field([1440, 1600], 110.0), 133.3, 0.1, 0.0),
    Display::new("iphone_12_pro", Viewing::by_size([2532, 1170], 6.1, 0.508), 825.0, 0.0004, 250.0),
    Display::new("iphone_14_pro", Viewing::by_size([2532, 1170], 6.1, 0.508), 1025.0, 0.0004, 250.0),
    Display::new("iphone_14_pro_hdr", Viewing::by_size([2532, 1170], 6.1, 0.508), 1590.0, 0.0004, 10.0),
    Display::new("ipad_pro_12_9", Viewing::by_size([2732, 2048], 12.9, 0.508), 600.0, 0.37, 250.0),
    Display::new("macbook_pro_16", Viewing::by_size([3072, 1920], 16.0, 0.635), 500.0, 0.37, 250.0),
    Display::new("lg_oled_2017_sdr", Viewing::by_size([3840, 2160], 64.5, 2.5654), 272.0, 0.014, 100.0),
    Display::new("lg_oled_2017_hdr", Viewing::by_size([3840, 2160], 64.5, 2.5654), 754.0, 0.038, 100.0),
    Display::new("eizo_CG3146", Viewing::by_size([4096, 2160], 31.063, 0.73406), 300.0, 0.1, 0.0),
    Display::new("65inch_hdr_pq_4knit", Viewing::by_size([3840, 2160], 65.0, 1.98), 4000.0, 0.004, 5.0),
    Display::new("65inch_hdr_pq_2Knit", Viewing::by_size([3840, 2160], 65.0, 1.98), 2000.0, 0.002, 5.0),
    Display::new("65inch_hdr_pq_1Knit", Viewing::by_size([3840, 2160], 65.0, 1.98), 1000.0, 0.001, 5.0),
    Display::new("lg_oled_2026_hdr_pq", Viewing::by_size([3840, 2160], 64.9, 2.200148), 3000.0, 0.0005, 5.0),
];

/// The words of the option: `auto`, and then each display's name.
pub(super) const NAMES: [&str; DISPLAYS.len() + 1] = {
    let mut names = ["auto"; DISPLAYS.len() + 1];
    let mut index = 0;
    while index < DISPLAYS.len() {
        names[index + 1] = DISPLAYS[index].name;
        index += 1;
    }
    names
};

impl Viewing {
    const fn by_size(resolution: [u32; 2], inches: f64, metres_away: f64) -> Self {
        let diagonal = Diagonal::Ratio(inches * METRES_PER_INCH / metres_away);
        Self {
            resolution,
            diagonal,
        }
    }

    const fn by_field(resolution: [u32; 2], degrees: f64) -> Self {
        let diagonal = Diagonal::Degrees(degrees);
        Self {
            resolution,
            diagonal,
        }
    }
}

impl Display {
    const fn new(
        name: &'static str,
        viewing: Viewing,
        peak: f64,
        black: f64,
        ambient: f64,
    ) -> Self {
        Self {
            name,
            viewing,
            peak,
            black,
            ambient,
        }
    }

    /// In the middle of the screen.
    pub fn pixels_per_degree(&self) -> f64 {
        let ratio = match self.viewing.diagonal {
            Diagonal::Ratio(ratio) => ratio,
            Diagonal::Degrees(degrees) => 2.0 * (degrees / 2.0).to_radians().tan(),
        };
        let [width, height] = self.viewing.resolution.map(f64::from);
        let pixel = ratio / width.hypot(height);
        (2.0 * (pixel / 2.0).atan()).to_degrees().recip()
    }

    /// In cd/m².
    pub fn reflection(&self) -> f64 {
        self.ambient / PI * REFLECTIVITY
    }

    /// HLG's system gamma, by ITU-R BT.2100 and, for the room, BT.2390.
    pub fn hlg_gamma(&self) -> f64 {
        const NOMINAL: f64 = 1.2;
        if self.peak <= 1000.0 {
            return NOMINAL;
        }
        NOMINAL + 0.42 * (self.peak / 1000.0).log10() - 0.07623 * (self.ambient / 5.0).log10()
    }
}
