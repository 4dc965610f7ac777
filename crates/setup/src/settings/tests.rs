use super::*;

fn read(pairs: &[(&str, &str)]) -> Result<Settings, BadSetting> {
    Settings::read(&Variables(&|name| {
        let (_, value) = pairs.iter().find(|(key, _)| *key == name)?;
        Some(value.into())
    }))
}

#[test]
fn empty_and_neutral_values_give_the_defaults() {
    let settings = read(&[
        ("COPRESENT_DEVICE", "auto"),
        ("COPRESENT_CHECK", "0"),
        ("COPRESENT_REPORT", ""),
        ("COPRESENT_POOL_LIMIT", ""),
    ]);
    assert_eq!(settings, Ok(Settings::default()));
}

#[test]
fn every_variable_reaches_its_field() {
    let settings = read(&[
        ("COPRESENT_DEVICE", "CUDA"),
        ("COPRESENT_DEVICE_NUM", "3"),
        ("COPRESENT_NO_AUTO", "1"),
        ("COPRESENT_BRIDGE_LLVM", "1"),
        ("COPRESENT_CHECK", "true"),
        ("COPRESENT_SUPPRESS", "Known faults"),
        ("COPRESENT_RECORD", "good run"),
        ("COPRESENT_TOLERANCE", "REL = 1d-6, ulp=2,"),
        ("COPRESENT_STEPS", "5 - "),
        ("COPRESENT_KERNELS", "a.f90:3, my b.c"),
        ("COPRESENT_ARRAYS", "*%U"),
        ("COPRESENT_RECORD_LIMIT", "1k"),
        ("COPRESENT_SUMMARY", "on"),
        ("COPRESENT_REPORT", "Report %r.json"),
        ("COPRESENT_TRACE", "trace.json"),
        ("COPRESENT_POOL_LIMIT", "2G"),
        ("COPRESENT_TRANSFER_THREADS", "8"),
        ("COPRESENT_PIN_LIMIT", "0"),
        ("COPRESENT_FAST_PATHS", "off"),
        ("COPRESENT_BLOCKING_SYNC", "yes"),
        ("COPRESENT_ORDER_BY_ENTRY", "1"),
        ("COPRESENT_CPU_DEVICES", "2"),
        ("COPRESENT_CPU_MEMORY", "64k"),
    ]);
    let expected = Settings {
        device: Some(DeviceKind::Cuda),
        device_num: Some(3),
        no_auto: true,
        bridge_llvm: true,
        check: Check::On,
        suppress: Some("Known faults".into()),
        record: Some("good run".into()),
        compare: None,
        tolerance: Tolerance {
            relative: Some(1e-6),
            absolute: None,
            ulps: Some(2),
        },
        steps: Some(5..=u64::MAX),
        kernels: vec!["a.f90:3".into(), "my b.c".into()],
        arrays: vec!["*%u".into()],
        record_limit: Some(1024),
        summary: true,
        report: Some("Report %r.json".into()),
        trace: Some("trace.json".into()),
        pool_limit: Some(2 << 30),
        transfer_threads: Some(8),
        pin_limit: Some(0),
        no_fast_paths: true,
        blocking_sync: true,
        order_by_entry: true,
        cpu_devices: Some(2),
        cpu_memory: Some(64 << 10),
    };
    assert_eq!(settings, Ok(expected));
}

#[test]
fn a_bad_value_is_named_with_its_variable() {
    for (name, value) in [
        ("COPRESENT_DEVICE", "gpu"),
        ("COPRESENT_DEVICE_NUM", "-1"),
        ("COPRESENT_CHECK", "maybe"),
        ("COPRESENT_TOLERANCE", "1e-6"),
        ("COPRESENT_TOLERANCE", "rel=-1"),
        ("COPRESENT_TOLERANCE", "abs=nan"),
        ("COPRESENT_STEPS", "0-3"),
        ("COPRESENT_STEPS", "4-3"),
        ("COPRESENT_POOL_LIMIT", "M"),
        ("COPRESENT_POOL_LIMIT", "99999999999999G"),
        ("COPRESENT_POOL_LIMIT", "-1M"),
        ("COPRESENT_CPU_MEMORY", "off"),
        ("COPRESENT_TRACE", "1"),
        ("COPRESENT_REPORT", "Yes "),
        ("COPRESENT_CPU_DEVICES", "0"),
        ("COPRESENT_CPU_DEVICES", "5"),
    ] {
        let error = read(&[(name, value)]).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("{name} is \"{value}\"")),
            "{error}"
        );
    }
}

#[test]
fn every_way_of_saying_off_writes_no_file() {
    for off in ["", " ", "0", " 0 ", "off", "OFF", "False", "no\r"] {
        let names = ["COPRESENT_REPORT", "COPRESENT_TRACE", "COPRESENT_CHECK"];
        let settings = read(&names.map(|name| (name, off)));
        assert_eq!(settings, Ok(Settings::default()), "{off:?}");
    }
    for file in ["./0", "Off.json", " my trace"] {
        let settings = read(&[("COPRESENT_TRACE", file)]).unwrap();
        assert_eq!(settings.trace, Some(file.into()));
    }
}

#[test]
fn sizes_are_binary_however_they_are_written() {
    for (text, bytes) in [
        ("4096", 4096),
        (" 2 MiB ", 2 << 20),
        ("2mb", 2 << 20),
        ("1.5G", 3 << 29),
        ("Off", 0),
    ] {
        let settings = read(&[("COPRESENT_POOL_LIMIT", text)]).unwrap();
        assert_eq!(settings.pool_limit, Some(bytes), "{text:?}");
    }
}
