from compile_wiki.cli import main

raise SystemExit(main())
