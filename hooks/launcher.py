import os
import sys

try:
    sys.path.append(sys.argv[1])
    from compile_wiki.hook.main import main

    main(sys.argv[2], sys.argv[3])
    sys.stdout.flush()
finally:
    os._exit(0)  # Whatever happened, and with no wait for the interpreter's clean-up.
