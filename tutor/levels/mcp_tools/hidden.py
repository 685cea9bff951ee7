from .exercises import HANGS, create_discovery_case, create_refund_case, create_tracking_case

HIDDEN = {
    "discover-tools": [
        create_discovery_case(
            "a server with other tools",
            "Is record 3 up to date?",
            "The record for 3 is up to date.",
            added=("loyalty_points", "fund"),
            removed=("order_status",),
            message="The model must get every tool that the server lists, except `refund`.",
        )
    ],
    "survive-hang": [
        create_tracking_case(
            "another order's tracker always hangs",
            9,
            [HANGS] * 30,
            message="After two timeouts, the reply is what `order_status` says about that order.",
        )
    ],
    "refund-once": [
        create_refund_case(
            "three equal claims, of which two crash",
            (9, 20, "before"),
            (9, 20, "after"),
            (9, 20, None),
            message="Each claim must be paid once, however many others crash or look the same.",
        )
    ],
}
