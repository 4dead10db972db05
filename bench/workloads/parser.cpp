/* A recursive-descent parser on random nested documents: most of its stacks are rare. */
#include <cstdint>
#include <cstdio>
#include <memory>
#include <random>
#include <string>
#include <vector>

struct Value {
    std::string text;
    std::vector<std::unique_ptr<Value>> children;
};

static void generate(std::string &out, std::minstd_rand &random, int depth)
{
    const uint64_t choice = depth == 0 ? 0 : random() % 4;

    if (choice == 0) {
        out += '"' + std::string(4 + random() % 40, 'w') + '"';
        return;
    }
    out += choice == 1 ? '{' : '[';
    for (uint64_t left = 1 + random() % 3; left > 0; left--) {
        if (choice == 1)
            out += "\"the-name-of-a-member\":";
        generate(out, random, depth - 1);
        out += ',';
    }
    out += choice == 1 ? '}' : ']';
}

class Parser
{
  public:
    explicit Parser(const std::string &document) : at(document.c_str())
    {
    }

    std::unique_ptr<Value> value()
    {
        values++;
        return *at == '{' ? object() : *at == '[' ? array() : string();
    }

    size_t values = 0;

  private:
    __attribute__((noinline)) std::unique_ptr<Value> string()
    {
        const char *start = ++at;
        auto result = std::make_unique<Value>();

        while (*at != '"')
            at++;
        result->text.assign(start, at++);
        return result;
    }

    __attribute__((noinline)) std::unique_ptr<Value> array()
    {
        auto result = std::make_unique<Value>();

        for (at++; *at != ']'; at++)
            result->children.push_back(value());
        at++;
        return result;
    }

    __attribute__((noinline)) std::unique_ptr<Value> object()
    {
        auto result = std::make_unique<Value>();

        for (at++; *at != '}'; at++) {
            result->children.push_back(string());
            at++;
            result->children.push_back(value());
        }
        at++;
        return result;
    }

    const char *at;
};

int main()
{
    std::minstd_rand random;
    size_t values = 0;

    for (int round = 0; round < 1500; round++) {
        std::string document;

        generate(document, random, 14);
        Parser parser(document);
        parser.value(); /* NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the result owns it */
        values += parser.values;
    }
    std::printf("%zu\n", values);
}
