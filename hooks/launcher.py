import sys

try:
    sys.path.append(sys.argv[1])
    from compile_wiki.hook.main import main

    main(sys.argv[2], sys.argv[3])
except BaseException:
    pass
