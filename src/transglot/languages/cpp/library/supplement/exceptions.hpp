//: thrown_text__
struct ThrownText : std::exception {
    std::string value;
    explicit ThrownText(const std::string& value) : value(value) {}
};

//: thrown_number__
struct ThrownNumber : std::exception {
    int value;
    explicit ThrownNumber(int value) : value(value) {}
};
