//! All that differs between systems. Both versions offer the same functions.

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod linux;
        pub use self::linux::*;
    }
    _ => {
        mod portable;
        pub use self::portable::*;
    }
}
