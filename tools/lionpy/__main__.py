from lionpy.cli import main

raise SystemExit(main())
