//! The `FERRY_*` environment variables, read once.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use crate::error::Result;

const INT_MAX: usize = i32::MAX as usize;
const SMALLEST_CHUNK: usize = 16;

#[derive(Debug, PartialEq)]
pub struct Settings {
    pub lane: bool,
    pub huge_pages: bool,
    pub timeout: Option<Duration>,
    /// How long a rank waits before it looks for a cause.
    pub patience: Duration,
    pub stats: bool,
    pub trace: Option<PathBuf>,
    /// The largest count that goes to MPI as it is.
    pub int_limit: usize,
}

static DEFAULTS: Settings = Settings {
    lane: true,
    huge_pages: true,
    timeout: None,
    patience: Duration::from_secs(1),
    stats: false,
    trace: None,
    int_limit: INT_MAX,
};

fn from_environment() -> &'static Result<Settings> {
    static SETTINGS: OnceLock<Result<Settings>> = OnceLock::new();
    SETTINGS.get_or_init(|| Settings::parse(|name| std::env::var_os(name)))
}

/// Fails if a variable has a bad value. No handle is made then.
pub fn check() -> Result<()> {
    from_environment().as_ref().map(drop).map_err(Clone::clone)
}

#[inline]
pub fn get() -> &'static Settings {
    from_environment().as_ref().unwrap_or(&DEFAULTS)
}

impl Settings {
    /// The size of the pieces that larger data is cut into.
    pub fn chunk(&self) -> usize {
        self.int_limit.min(1 << 30)
    }

    fn parse(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let switch = |name| value(&lookup, name, "on or off", parse_switch);
        let seconds = "a number of seconds, or 0 for no limit";
        let timeout = value(&lookup, "FERRY_TIMEOUT", seconds, |text| {
            parse_seconds(if text == "off" { "0" } else { text })
        })?;
        let patience = value(&lookup, "FERRY_PATIENCE", "a number of seconds", parse_seconds)?;
        let bytes = format!("a whole number from {SMALLEST_CHUNK} to {INT_MAX}");
        let int_limit = value(&lookup, "FERRY_CHUNK_BYTES", &bytes, |text| {
            let bytes = text.parse().ok()?;
            (SMALLEST_CHUNK..=INT_MAX).contains(&bytes).then_some(bytes)
        })?;
        let trace = lookup("FERRY_TRACE").map(|path| match path.to_str() {
            Some(text) => PathBuf::from(text.trim()),
            None => PathBuf::from(path),
        });
        Ok(Self {
            lane: switch("FERRY_LANE")?.unwrap_or(DEFAULTS.lane),
            huge_pages: switch("FERRY_HUGEPAGES")?.unwrap_or(DEFAULTS.huge_pages),
            timeout: timeout.filter(|limit| !limit.is_zero()),
            patience: patience.unwrap_or(DEFAULTS.patience),
            stats: switch("FERRY_STATS")?.unwrap_or(DEFAULTS.stats),
            trace: trace.filter(|path| !path.as_os_str().is_empty()),
            int_limit: int_limit.unwrap_or(DEFAULTS.int_limit),
        })
    }
}

/// `None` for a variable that is unset or blank.
fn value<T>(
    lookup: impl Fn(&str) -> Option<OsString>,
    name: &str,
    wanted: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let given = lookup(name).unwrap_or_default();
    let given = given.to_string_lossy();
    match given.trim().to_lowercase().as_str() {
        "" => Ok(None),
        text => match parse(text) {
            None => bail!(Setting, "{name} is {given:?}, but must be {wanted}"),
            parsed => Ok(parsed),
        },
    }
}

fn parse_switch(text: &str) -> Option<bool> {
    match text {
        "on" | "1" | "true" | "yes" => Some(true),
        "off" | "0" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn parse_seconds(text: &str) -> Option<Duration> {
    let number = text.strip_suffix('s').unwrap_or(text).trim_end();
    Duration::try_from_secs_f64(number.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, text: &str) -> Result<Settings> {
        Settings::parse(|asked| (asked == name).then(|| text.into()))
    }

    #[test]
    fn ordinary_spellings_work() {
        for text in ["off", " OFF ", "0", "False", "no\n"] {
            assert!(!with("FERRY_LANE", text).unwrap().lane, "{text:?}");
        }
        for text in ["2.5", " 2.5 s", "2.5S"] {
            let timeout = with("FERRY_TIMEOUT", text).unwrap().timeout;
            assert_eq!(timeout, Some(Duration::from_millis(2500)), "{text:?}");
        }
        assert_eq!(with("FERRY_TIMEOUT", "0").unwrap(), DEFAULTS);
        assert_eq!(with("FERRY_TRACE", "  ").unwrap(), DEFAULTS);
    }

    #[test]
    fn a_bad_value_is_named() {
        for (name, text) in [
            ("FERRY_LANE", "sideways"),
            ("FERRY_TIMEOUT", "-1"),
            ("FERRY_TIMEOUT", "nan"),
            ("FERRY_CHUNK_BYTES", "3"),
        ] {
            let message = with(name, text).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains(text), "{message}");
        }
    }
}
