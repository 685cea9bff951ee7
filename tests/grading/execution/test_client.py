import contextlib

import zmq

from tutor.grading.execution.client import create_context


def test_a_peer_that_dies_in_the_middle_of_a_message_does_not_abort_the_process():
    with create_context() as grading_context:
        context = zmq.Context(shadow=grading_context)
        context.setsockopt(zmq.RECONNECT_IVL, grading_context.getsockopt(zmq.RECONNECT_IVL))
        for _ in range(20):
            with context.socket(zmq.SUB) as reader:
                monitor = reader.get_monitor_socket(zmq.EVENT_DISCONNECTED)
                with zmq.Context() as peer_context, peer_context.socket(zmq.XPUB) as writer:
                    reader.subscribe(b"")
                    port = writer.bind_to_random_port("tcp://127.0.0.1")
                    reader.connect(f"tcp://127.0.0.1:{port}")
                    writer.recv()
                    for _ in range(40):
                        writer.send_multipart([b"part"] * 7)
                    assert reader.recv() == b"part"
                with monitor:
                    monitor.recv_multipart()
                    reader.disable_monitor()
                with contextlib.suppress(zmq.Again):
                    while True:
                        assert reader.recv(zmq.NOBLOCK) == b"part"
