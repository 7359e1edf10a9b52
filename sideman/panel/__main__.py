"""The panel's process. It gives its address before the slow imports, so as not to delay `ready`."""

import socket


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    from sideman.panel.server import serve

    serve(listener)


if __name__ == "__main__":
    main()
