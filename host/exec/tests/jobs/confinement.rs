//! What a tool can reach besides files: sockets, processes and the kernel.

use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::{Command, Stdio};

use crate::support::Lab;

crate::tests![
    the_network_needs_a_grant,
    unix_sockets_need_a_grant,
    other_processes_are_out_of_reach,
    the_supervisor_is_out_of_reach_even_without_landlock,
    dangerous_calls_fail,
    no_capability_is_left,
];

fn the_network_needs_a_grant() {
    let lab = Lab::new();
    if !lab.has_landlock(0) {
        return;
    }
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let scripts = ["tcp", "udp"].map(|kind| format!("$PROBE --probe {kind} {address}"));
    let scripts = scripts.each_ref().map(String::as_str);
    for abi in [u32::MAX, 1, 0] {
        lab.runner.limit_landlock_abi(abi);
        lab.check(|_| {}, &["$PROBE --probe own-unix $TMPDIR/socket"], &scripts);
        lab.check(|to| to.network = true, &scripts, &[]);
    }
}

fn unix_sockets_need_a_grant() {
    let lab = Lab::new();
    let name = lab.root.display().to_string();
    let _abstract =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    if lab.has_landlock(6) {
        lab.check(|to| to.network = true, &[], &["$PROBE --probe abstract $ROOT"]);
    }
    let socket = lab.root.join("socket");
    let _named = UnixListener::bind(&socket).unwrap();
    let connect = ["$PROBE --probe unix $ROOT/socket"];
    if lab.has_landlock(9) {
        lab.check(|to| to.read.push(lab.root.clone()), &[], &connect);
        lab.check(|to| to.write.push(socket.clone()), &connect, &[]);
    }
}

fn other_processes_are_out_of_reach() {
    let lab = Lab::new();
    let mut other = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let pid = other.id();
    for abi in [1, 6].into_iter().filter(|&abi| Lab::new().has_landlock(abi)) {
        lab.runner.limit_landlock_abi(abi);
        let mut denied = vec![format!("cat /proc/{pid}/environ"), format!("ls /proc/{pid}/cwd/")];
        denied.extend(
            ["ptrace", "read-memory", "limit"].map(|p| format!("$PROBE --probe {p} {pid}")),
        );
        denied.extend((abi >= 6).then(|| format!("kill -0 {pid}")));
        let denied: Vec<_> = denied.iter().map(String::as_str).collect();
        lab.check(|_| {}, &["sleep 1000 & kill -KILL $!", "ulimit -c 0"], &denied);
    }
    assert!(other.wait().unwrap().success());
}

fn the_supervisor_is_out_of_reach_even_without_landlock() {
    let lab = Lab::new();
    if !lab.has_landlock(0) {
        return;
    }
    for abi in [u32::MAX, 0] {
        lab.runner.limit_landlock_abi(abi);
        let denied = [
            "kill -KILL $PPID",
            "kill -KILL -- -$PPID",
            "head -c1 /proc/$PPID/mem",
            "echo >/proc/$PPID/fd/1",
        ];
        lab.check(|_| {}, &[], &denied);
    }
}

fn dangerous_calls_fail() {
    let lab = Lab::new();
    if lab.has_landlock(0) {
        let denied = ["unshare", "io-uring", "type"].map(|p| format!("$PROBE --probe {p} x"));
        lab.check(|_| {}, &[], &denied.each_ref().map(String::as_str));
    }
}

fn no_capability_is_left() {
    let lab = Lab::new();
    let is_root = rustix::process::geteuid().is_root();
    let status = lab.lines(lab.bash("cat /proc/self/status"));
    for set in ["Inh", "Prm", "Eff", "Amb"].into_iter().chain(is_root.then_some("Bnd")) {
        assert!(status.contains(&format!("Cap{set}:\t0000000000000000")), "{status:#?}");
    }
    assert!(status.contains(&"NoNewPrivs:\t1".to_owned()));
}
