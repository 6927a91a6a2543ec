//! What a tool can reach besides files: sockets, processes and the kernel.

use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::{Lab, on_each_abi};

crate::tests![
    the_network_needs_a_grant,
    unix_sockets_need_a_grant,
    a_link_swapped_during_a_connection_leads_nowhere,
    a_connection_that_waits_holds_up_no_other_call,
    no_way_of_emptying_a_file_works_outside_the_grant,
    other_processes_are_out_of_reach,
    a_tool_signals_its_own_processes,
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
        lab.check(|to| to.network = cofferdam_exec::Network::ALL, &scripts, &[]);
    }
}

fn unix_sockets_need_a_grant() {
    on_each_abi(|lab| {
        let name = SocketAddr::from_abstract_name(lab.root.display().to_string()).unwrap();
        let _abstract = UnixListener::bind_addr(&name).unwrap();
        lab.check(
            |to| to.network = cofferdam_exec::Network::ALL,
            &[],
            &["$PROBE --probe abstract $ROOT"],
        );

        let socket = lab.root.join("socket");
        let _named = UnixListener::bind(&socket).unwrap();
        let _datagrams = UnixDatagram::bind(lab.root.join("datagrams")).unwrap();
        let connect = [
            "$PROBE --probe unix $ROOT/socket",
            "$PROBE --probe unix ../socket",
            "ln -sf $ROOT/socket link; $PROBE --probe unix link",
        ];
        let other_ways = [
            "ln $ROOT/socket hard",
            "$PROBE --probe datagram $ROOT/datagrams",
            "$PROBE --probe paired-datagram $ROOT/datagrams",
        ];
        let own = ["$PROBE --probe own-unix socket"];
        lab.check(|to| to.read.push(lab.root.clone()), &own, &[connect, other_ways].concat());
        lab.check(|to| to.write.push(socket.clone()), &connect, &[]);
    });
}

fn a_link_swapped_during_a_connection_leads_nowhere() {
    let lab = Lab::new();
    if lab.has_landlock(1) {
        lab.runner.limit_landlock_abi(1);
        let outside = UnixListener::bind(lab.root.join("socket")).unwrap();
        outside.set_nonblocking(true).unwrap();
        lab.check(|_| {}, &["$PROBE --probe swap-link $ROOT/socket"], &[]);
        assert_eq!(outside.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
}

fn a_connection_that_waits_holds_up_no_other_call() {
    on_each_abi(|lab| lab.check(|_| {}, &["$PROBE --probe full-backlog socket"], &[]));
}

fn no_way_of_emptying_a_file_works_outside_the_grant() {
    on_each_abi(|lab| {
        let outside = lab.file("outside", "kept");
        let denied = ["truncate", "read-truncating", "open-truncating", "openat2-truncating"]
            .map(|probe| format!("$PROBE --probe {probe} $ROOT/outside"));
        let allowed = ["echo x >own; $PROBE --probe truncate own && [ ! -s own ]"];
        let denied = denied.each_ref().map(String::as_str);
        lab.check(|to| to.read.push(outside.clone()), &allowed, &denied);
        assert_eq!(std::fs::read_to_string(outside).unwrap(), "kept");
    });
}

fn other_processes_are_out_of_reach() {
    let lab = Lab::new();
    let mut other = Command::new("cat").process_group(0).stdin(Stdio::piped()).spawn().unwrap();
    let pid = other.id();
    for abi in [1, 6].into_iter().filter(|&abi| Lab::new().has_landlock(abi)) {
        lab.runner.limit_landlock_abi(abi);
        let mut denied = vec![format!("cat /proc/{pid}/environ"), format!("ls /proc/{pid}/cwd/")];
        denied.extend(
            ["ptrace", "read-memory", "limit"].map(|p| format!("$PROBE --probe {p} {pid}")),
        );
        denied.extend([format!("kill {pid}"), format!("kill -- -{pid}")]);
        denied.push(format!("$PROBE --probe signal-thread {pid}"));
        denied.extend((abi < 6).then(|| format!("$PROBE --probe own-descriptor {pid}")));
        let denied: Vec<_> = denied.iter().map(String::as_str).collect();
        lab.check(|_| {}, &["sleep 1000 & kill -KILL $!", "ulimit -c 0"], &denied);
    }
    assert!(other.wait().unwrap().success());
}

fn a_tool_signals_its_own_processes() {
    let allowed = [
        "trap 'exit 0' USR1; kill -USR1 $$; exit 1",
        "trap 'exit 0' USR1; kill -USR1 0; exit 1",
        "sleep 1000 & kill -KILL $!; wait $!; [ $? = 137 ]",
        "set -m; sleep 1000 & kill -KILL -- -$!; wait $!; [ $? = 137 ]",
        "kill $(setsid sleep 1000 >/dev/null 2>&1 & echo $!)",
        "true & wait; kill -0 $! 2>&1 | grep 'No such process'",
    ];
    on_each_abi(|lab| lab.check(|_| {}, &allowed, &[]));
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
            "$PROBE --probe join-group $PPID",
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
