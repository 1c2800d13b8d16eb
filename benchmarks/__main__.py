from benchmarks import app, clock, detector, scale

if __name__ == "__main__":
    clock.main(list(clock.NAMES), [6, 64, 256])
    app.main()
    scale.main(list(scale.PARTS))
    detector.main()
