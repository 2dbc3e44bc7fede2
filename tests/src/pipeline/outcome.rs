//! A pipeline's messages, sorted by kind.

use gst::{MessageView, Structure};

use crate::oracle::Scores;

/// What the element, or anything else, has posted.
#[derive(Default, Debug)]
pub struct Outcome {
    pub setups: Vec<Structure>,
    pub frames: Vec<Structure>,
    pub summaries: Vec<Structure>,
    pub windows: Vec<Structure>,
    pub alarms: Vec<Structure>,
    /// Each message comes with the number of frame messages before it.
    pub alignments: Vec<(usize, Structure)>,
    pub profile: Option<Structure>,
    pub warnings: Vec<String>,
    /// The first error.
    pub error: Option<String>,
    pub ended: bool,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.error, None);
        assert_eq!(self.summary().get::<&str>("reason").unwrap(), "eos");
        assert!(self.ended);
        self
    }

    /// The error must hold all of `causes`.
    #[track_caller]
    pub fn failed(self, causes: &[&str]) -> Self {
        let error = self.error.as_ref().expect("an error");
        assert!(
            causes.iter().all(|cause| error.contains(cause)),
            "{error:?} does not name {causes:?}"
        );
        self
    }

    #[track_caller]
    pub fn summary(&self) -> &Structure {
        assert_eq!(self.summaries.len(), 1, "one summary");
        &self.summaries[0]
    }

    pub fn count(&self, field: &str) -> u64 {
        self.summary().get(field).unwrap()
    }

    /// An integer field of every frame message.
    pub fn each(&self, field: &str) -> Vec<u64> {
        self.frames
            .iter()
            .map(|frame| frame.get(field).unwrap())
            .collect()
    }

    pub fn scores(&self) -> Vec<Scores> {
        let doubles = |frame: &Structure| {
            frame
                .iter()
                .filter_map(|(key, value)| Some((key.to_string(), value.get::<f64>().ok()?)))
                .collect()
        };
        self.frames.iter().map(doubles).collect()
    }

    /// The reference's and the distorted stream's, in the only setup message.
    #[track_caller]
    pub fn routes(&self) -> [&str; 2] {
        assert_eq!(self.setups.len(), 1, "one setup: {:?}", self.setups);
        ["ref-import", "dist-import"].map(|field| self.setups[0].get(field).unwrap())
    }

    /// Each alarm message's name, and whether it was a raising.
    pub fn alarm_changes(&self) -> Vec<(&str, bool)> {
        self.alarms
            .iter()
            .map(|alarm| (alarm.get("alarm").unwrap(), alarm.get("raised").unwrap()))
            .collect()
    }

    /// The states that the alignment has gone through.
    pub fn lock_states(&self) -> Vec<&str> {
        let mut states: Vec<&str> = self
            .alignments
            .iter()
            .map(|(_, fields)| fields.get("state").unwrap())
            .collect();
        states.dedup();
        states
    }

    pub fn warned(&self, text: &str) -> bool {
        self.warnings.iter().any(|warning| warning.contains(text))
    }

    pub fn record(&mut self, message: &gst::Message) {
        match (message.view(), message.structure()) {
            (MessageView::Eos(_), _) => self.ended = true,
            (MessageView::Error(error), _) => {
                _ = self
                    .error
                    .get_or_insert(format!("{} ({:?})", error.error(), error.debug()))
            }
            (MessageView::Warning(warning), _) => {
                let text = warning.error().to_string();
                // A live run outlasts it, but no test may.
                if text.contains("validation layer") {
                    self.error.get_or_insert(text.clone());
                }
                self.warnings.push(text);
            }
            (MessageView::Element(_), Some(fields)) => match fields.name().as_str() {
                "vmafcompare-setup" => self.setups.push(fields.to_owned()),
                "vmafcompare-frame" => self.frames.push(fields.to_owned()),
                "vmafcompare-summary" => self.summaries.push(fields.to_owned()),
                "vmafcompare-window" => self.windows.push(fields.to_owned()),
                "vmafcompare-alarm" => self.alarms.push(fields.to_owned()),
                "vmafcompare-alignment" => {
                    self.alignments.push((self.frames.len(), fields.to_owned()))
                }
                "vmafcompare-profile" => self.profile = Some(fields.to_owned()),
                _ => {}
            },
            _ => {}
        }
    }
}
