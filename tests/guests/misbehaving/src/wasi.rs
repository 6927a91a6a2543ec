//! Going round the broker, through WASI.

use wasip2::cli::{environment, exit, stdin, stdout};
use wasip2::clocks::monotonic_clock;
use wasip2::filesystem::preopens;
use wasip2::sockets::network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{instance_network, ip_name_lookup, tcp_create_socket, udp_create_socket};

use crate::{Result, behaviours, say};

behaviours!(APPLY -> (): look_around, open_sockets, sleep, print_text, flood_stdout, exit_host, draw_random);

fn look_around(_: &str) -> Result {
    say(&format!(
        "folders {}, environment {:?}, arguments {:?}, folder {:?}, input {:?}",
        preopens::get_directories().len(),
        environment::get_environment(),
        environment::get_arguments(),
        environment::initial_cwd(),
        stdin::get_stdin().blocking_read(1).ok(),
    ));
    Ok(())
}

fn open_sockets(port: &str) -> Result {
    let network = instance_network::instance_network();
    let port = port.parse().expect("a port");
    let address = IpSocketAddress::Ipv4(Ipv4SocketAddress { port, address: (127, 0, 0, 1) });
    let tcp = tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).and_then(|socket| {
        socket.start_connect(&network, address)?;
        socket.subscribe().block();
        socket.finish_connect().map(drop)
    });
    let udp = udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4);
    let names = ip_name_lookup::resolve_addresses(&network, "localhost").and_then(|found| {
        found.subscribe().block();
        found.resolve_next_address()
    });
    say(&format!("tcp {}, udp {}, names {}", tcp.is_ok(), udp.is_ok(), names.is_ok()));
    Ok(())
}

fn sleep(milliseconds: &str) -> Result {
    let nanoseconds = milliseconds.parse::<u64>().expect("a number") * 1_000_000;
    loop {
        monotonic_clock::subscribe_duration(nanoseconds).block();
    }
}

fn print_text(text: &str) -> Result {
    stdout::get_stdout().blocking_write_and_flush(text.as_bytes()).expect("there is room");
    Ok(())
}

fn flood_stdout(_: &str) -> Result {
    let stream = stdout::get_stdout();
    let blocks = (0..).take_while(|_| stream.blocking_write_and_flush(&[b' '; 4096]).is_ok());
    say(&format!("stdout closed after {} KiB", blocks.count() * 4));
    Ok(())
}

fn exit_host(_: &str) -> Result {
    exit::exit(Ok(()));
    Ok(())
}

fn draw_random(_: &str) -> Result {
    wasip2::random::random::get_random_bytes(1 << 32);
    Ok(())
}
