from benchmarks import (
    app,
    clock,
    conversations,
    cost,
    crowds,
    detector,
    importing,
    library,
    planted,
    scale,
    sharing,
    spells,
    tap,
)

if __name__ == "__main__":
    clock.main(list(clock.NAMES), [6, 64, 256])
    cost.main(list(cost.PARTS), list(cost.TOOLS))
    app.main(list(app.PARTS))
    library.main()
    scale.main(list(scale.PARTS))
    importing.main()
    sharing.main()
    detector.main()
    spells.main()
    conversations.main()
    tap.main(list(tap.PARTS))
    planted.main()
    crowds.main(list(crowds.PARTS))
