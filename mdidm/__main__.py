from mdidm.cli._main import main

if __name__ == "__main__":
    raise SystemExit(main())
